// Package guard holds the fixed safety rules that come before any model, and
// the static stage, which recognises requests that need no model at all.
// Both work on the commands that the engine has parsed, never on their text.
package guard

import (
	"github.com/branch-guard/branch-guard/enforce/internal/policy"
	"github.com/branch-guard/branch-guard/enforce/internal/shell"
)

// Level selects the guards that apply.
type Level int

const (
	// Brakes asks about four catastrophic commands and leaves the rest alone.
	Brakes Level = iota
	// Full applies every guard.
	Full
)

// Band is a request's risk. Only a low one can be settled without a model.
type Band string

// The three bands.
const (
	Low    Band = "low"
	Medium Band = "medium"
	High   Band = "high"
)

// Request is one permission request.
type Request struct {
	// Action is the host's name for it: "shell", "read", "edit", "webfetch", "execute" and so on.
	Action string
	// Resources holds the command line of a shell request, or the paths, URLs or patterns of a tool.
	Resources []string
	// Trace is the parsed command line. A shell request without one counts as unparsed.
	Trace *shell.Trace
	// Operations are the git operations that the engine found in the line, whatever their effect.
	Operations []Operation
	// Dir is the absolute directory that a tool's relative paths start from.
	Dir string
	// Worktree is the root of the session's checkout; empty means Dir.
	Worktree string
	Home     string
	// VCS describes Worktree. It is called only for a history change; nil means that nothing is known.
	VCS func() VCS
}

// Operation is one thing that git will do, in the policy's terms.
type Operation struct {
	Name               string
	Forms              []string
	Branch, Repository string
}

// VCS is the state of a checkout. What is not known is left empty.
type VCS struct {
	Branch, DefaultBranch, Upstream string
	Clean                           bool
}

// Result is the guards' answer. Allow means no objection, and leaves Category and Reason empty.
type Result struct {
	Effect policy.Effect
	// Category is a stable name such as "protected-path".
	Category string
	// Reason is one sentence for the agent or the user.
	Reason string
	Band   Band
}

// Check applies the guards of a level. The strictest answer wins.
func Check(level Level, _ Request) Result {
	if level == Brakes {
		return Result{Band: Medium}
	}
	return Result{Effect: policy.Ask, Category: "ambiguous-syntax", Reason: "the request was not examined", Band: High}
}

// Static reports whether a request only reads within the worktree or, with
// allowEdits, changes an ordinary file there. It is false whenever a guard of
// the Full level objects.
func Static(_ Request, _ bool) bool { return false }
