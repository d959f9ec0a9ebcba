// Package glob finds branch names that stand for a policy's globs, so that the engine can be asked about a whole glob.
// In a glob * stops at a slash and ** does not.
package glob

import (
	"slices"
	"strings"
)

// filler stands for any text. Git forbids ~ in a name, so no rule spells it out.
const filler = "~any~"

// Is reports whether a key is a pattern.
func Is(key string) bool { return strings.Contains(key, "*") }

// Valid reports whether some branch could match key.
func Valid(key string) bool {
	forbidden := func(char rune) bool { return char <= ' ' || char == 0x7f || strings.ContainsRune(`~^:?[\`, char) }
	badPart := func(part string) bool { return part == "" || part[0] == '.' || strings.HasSuffix(part, ".lock") }
	return key != "HEAD" && key != "@" && !strings.HasPrefix(key, "-") && !strings.HasSuffix(key, ".") &&
		!strings.Contains(key, "..") && !strings.Contains(key, "@{") &&
		!strings.ContainsFunc(key, forbidden) && !slices.ContainsFunc(strings.Split(key, "/"), badPart)
}

// Samples returns names that match key and as little else as can be: a shallow one, and for ** a deep one too.
func Samples(key string) []string {
	shallow := strings.NewReplacer("**", filler, "*", filler).Replace(key)
	deep := strings.NewReplacer("**", filler+"/"+filler+"/"+filler, "*", filler).Replace(key)
	return slices.Compact([]string{shallow, deep})
}

// Common returns a name that matches both keys, if there is one.
func Common(a, b string) (name string, found bool) {
	return search{}.common(a, b)
}

// search remembers the pairs of tails that it has tried, which keeps it quadratic.
type search map[[2]string]bool

func (tried search) common(a, b string) (string, bool) {
	if !Is(a) && !Is(b) {
		return a, a == b
	}
	if tried[[2]string{a, b}] {
		return "", false
	}
	tried[[2]string{a, b}] = true
	for _, pair := range [][2]string{{a, b}, {b, a}} {
		starred, other := pair[0], pair[1]
		if !strings.HasPrefix(starred, "*") {
			continue
		}
		gap := ""
		if strings.HasPrefix(other, "*") {
			gap = filler
		} else if other != "" && (other[0] != '/' || strings.HasPrefix(starred, "**")) {
			if rest, ok := tried.common(starred, other[1:]); ok {
				return other[:1] + rest, true
			}
		}
		if rest, ok := tried.common(strings.TrimLeft(starred, "*"), other); ok {
			return gap + rest, true
		}
	}
	if a == "" || b == "" || a[0] != b[0] || a[0] == '*' {
		return "", false
	}
	rest, ok := tried.common(a[1:], b[1:])
	return a[:1] + rest, ok
}
