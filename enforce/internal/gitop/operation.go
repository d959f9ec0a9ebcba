// Package gitop predicts what git commands do: which operations, on which branches of which checkouts.
package gitop

import "github.com/branch-guard/branch-guard/enforce/internal/repo"

// Operation is one thing that git would do to one branch. Name, Branch, Root and Dir may be partly unknown.
type Operation struct {
	Name   string
	Forms  []string
	Branch string
	// Root is the checkout acted on; empty outside a repository.
	Root string
	// Repo is the repository on disk; nil when there is none, or the line itself creates it.
	Repo *repo.Repo
	Dir  string
	// ByName marks the reset implied by moving a branch by its name.
	ByName bool
	// Fresh says that the line created Branch, so even if unknown it is none of those that exist now.
	Fresh bool
	// MaySync says that it may turn out to be a mere sync.
	MaySync bool
	// Target is the file or setting that an unguard changes.
	Target string
	// Fault is why the repository could not be read.
	Fault error
}

// Call is one place in a line where git runs. Each alternative is what it does in one possible state.
type Call struct {
	Alternatives [][]Operation
}
