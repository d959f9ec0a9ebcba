package shell_test

import (
	"strings"
	"testing"

	"github.com/branch-guard/branch-guard/enforce/internal/shell"
)

func nest(levels int, open, end string) string {
	return strings.Repeat(open, levels) + "git a" + strings.Repeat(end, levels)
}

// limitRow is a line that passes the limit which it names, or else comes close to one and still starts "git a".
type limitRow struct{ name, line, limit string }

func TestLimitsOfBash(t *testing.T) {
	checkLimits(t, "bash", []limitRow{
		{"longest line", "git a #" + strings.Repeat("x", shell.MaxSize-7), ""},
		{"deepest subshells", nest(100, "( ", " )"), ""},
		{"too deep substitutions", nest(200, "echo $(", ")"), "100 levels"},
		{"too deep wrappers", strings.Repeat("env ", 200) + "git a", "100 levels"},
		{"too deep for the parser", nest(200_000, "( ", " )"), "100 levels"},
		{"long chain", strings.Repeat("true && ", 9_000) + "git a", ""},
		{"long pipeline", strings.Repeat("true | ", 9_000) + "git a", ""},
		{"too long a chain", strings.Repeat("true && ", 11_000) + "git a", "10,000 commands"},
		{"recursion", "f() { f; }; f", "100 levels"},
		{"forking recursion", "f() { f | f & }; f", "limit"},
		{"braces", "echo " + strings.Repeat("{a,b}", 40), "limit on work"},
		{"range", "for i in {1..999999999}; do git a; done", "limit on work"},
		{"doubling", "x=ab; " + strings.Repeat("x=$x$x; ", 60), "limit on work"},
		{"endless loop", "while :; do git a; done", ""},
		{"many syntax errors", strings.Repeat("git a; fi\n", 50), "4 syntax errors"},
	})
}

func checkLimits(t *testing.T, dialect string, rows []limitRow) {
	dir := project(t)
	for _, row := range rows {
		got, trace := started(dir, dialect, row.line)
		if !strings.Contains(trace.Limit, row.limit) || row.limit == "" && (got != "git a" || trace.Limit != "") {
			t.Errorf("%s: got %.80q, limit %q", row.name, got, trace.Limit)
		}
	}
}
