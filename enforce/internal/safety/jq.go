package safety

import (
	"strings"
	"unicode"

	"github.com/branch-guard/branch-guard/enforce/internal/wordlist"
)

// withoutJqVariables drops each --arg NAME VALUE, the one kind of option with two values.
func withoutJqVariables(args []string) (rest []string) {
	for i := 0; i < len(args); i++ {
		switch args[i] {
		case "--":
			return append(rest, args[i:]...)
		case "--arg", "--argjson":
			i += 2
		case "--rawfile", "--slurpfile":
			// Without the name, it is an option that takes a file.
			rest = append(rest, args[i])
			i++
		default:
			rest = append(rest, args[i])
		}
	}
	return rest
}

// jqUses reports whether a filter uses $ENV or one of the names, other than as a field, a key or within a string.
func jqUses(filter, names string) bool {
	// With interpolation or comments, quotes no longer tell where the strings are.
	if !strings.ContainsAny(filter, `\#`) {
		parts := strings.Split(filter, `"`)
		for i := 1; i < len(parts); i += 2 {
			parts[i] = " "
		}
		filter = strings.Join(parts, "")
	}
	for word := range strings.FieldsFuncSeq(strings.ReplaceAll(filter, ":", ": "), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_.:$", r)
	}) {
		// $ENV is the environment even as a key, and $env is an ordinary variable.
		name, _, _ := strings.Cut(word, ".")
		if strings.Contains(word, "$ENV") || wordlist.Has(names, name) {
			return true
		}
	}
	return false
}
