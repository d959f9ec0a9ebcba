package policy

import (
	"slices"
	"strings"
)

// Names with a meaning of their own.
const (
	// Everything stands for all of Operations in a list.
	Everything = "*"
	// Unguard is a change to the guard itself. Unlisted, it asks.
	Unguard = "unguard"
	// Pull and Fetch are syncs. They pass unless ask or deny names them.
	Pull  = "pull"
	Fetch = "fetch"
)

// Operations are the mutations that a policy denies unless it lists them.
var Operations = []string{
	"add", "branch", "checkout", "cherry-pick", "clean", "commit", "merge", "mv", "push",
	"rebase", "reset", "restore", "revert", "rm", "stash", "switch", "tag",
}

// Forms narrow an operation to one way of running it.
var Forms = []string{
	"branch:delete", "checkout:discard", "commit:amend", "commit:no-verify",
	"push:delete", "push:force", "push:no-verify", "push:tags", "reset:hard", "stash:drop", "tag:delete",
}

// Words is everything that a list may hold.
var Words = slices.Concat(Operations, Forms, []string{Fetch, Pull, Unguard, Everything})

// List is the allow, ask or deny of a rule. A nil List is one that the rule leaves out.
type List []string

func (l List) hasName(name string) bool {
	return slices.Contains(l, name) || (slices.Contains(l, Everything) && slices.Contains(Operations, name))
}

func (l List) hasForm(q *Query) bool {
	return slices.ContainsFunc(l, func(word string) bool {
		name, form, _ := strings.Cut(word, ":")
		return name == q.Name && slices.Contains(q.Forms, form)
	})
}

func (l List) has(q *Query) bool { return l.hasName(q.Name) || l.hasForm(q) }
