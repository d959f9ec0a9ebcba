package opencodeplugin

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// unevaluated are the commands that OpenCode may leave out of a permission request.
// Listing one too many is harmless.
var unevaluated = []string{"cd", "chdir", "pushd", "popd", "set-location", "push-location", "pop-location", "unset", "unsetenv", "["}

// form is how a command line looks to OpenCode.
type form struct {
	// evaluated is true only if OpenCode is sure to raise a permission request for the line.
	evaluated bool
	redirects bool
}

func formOf(line string) (f form) {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return form{redirects: true}
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Redirect:
			f.redirects = true
		case *syntax.CallExpr:
			if len(node.Args) > 0 {
				name := strings.ToLower(node.Args[0].Lit())
				f.evaluated = f.evaluated || name != "" && !strings.Contains(name, `\`) && !slices.Contains(unevaluated, name)
			}
		case *syntax.Word:
			// Whether OpenCode finds a command inside a word depends on where the word stands.
			return false
		}
		return true
	})
	return f
}
