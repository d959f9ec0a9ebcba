package enforce

import (
	"github.com/branch-guard/branch-guard/enforce/internal/gitop"
	"github.com/branch-guard/branch-guard/enforce/internal/shell"
)

// Command judges a shell command line. It runs nothing.
func (g *Guard) Command(line string) Verdict {
	verdict, _ := g.inspect(line)
	return verdict
}

// Edit judges a tool's writes to paths, which may be relative to Dir.
func (g *Guard) Edit(_ ...string) Verdict { return g.verdict(nil, "edits are not followed yet") }

// Git returns what one git invocation would do to the repository as it is now. argv starts with "git".
func (g *Guard) Git(_ []string) []Operation { return []Operation{{Name: "*", Branch: "*"}} }

func (g *Guard) inspect(line string) (Verdict, *shell.Trace) {
	calls, trace := g.predict(line, g.options.Dir)
	return g.verdict(calls, trace.Limit), trace
}

func (g *Guard) predict(_, _ string) ([]gitop.Call, *shell.Trace) {
	return nil, &shell.Trace{Limit: "commands are not followed yet"}
}
