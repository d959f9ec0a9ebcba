package hooks

import (
	"strings"

	"github.com/branch-guard/branch-guard/enforce"
)

// commit reads pre-commit and prepare-commit-msg. The second also runs for
// --no-verify, merges, picks and reverts.
func (h *hook) commit() (change, error) {
	branch, err := h.checkout.Branch()
	if err != nil {
		return change{}, err
	}
	return h.namedOr(h.commitByShape(), branch), nil
}

// commitByShape names the maker of a commit from git's state alone. A revert looks like any commit.
func (h *hook) commitByShape() string {
	switch {
	case h.rebasing():
		return "rebase"
	case h.inGitDir("MERGE_HEAD"):
		return "merge"
	case h.inGitDir("CHERRY_PICK_HEAD"):
		return "cherry-pick"
	}
	return "commit"
}

func (h *hook) rebasing() bool {
	return h.inGitDir("rebase-merge") || h.inGitDir("rebase-apply/head-name")
}

// rebase reads pre-rebase, whose arguments are the upstream and, if one was given, what to rebase.
func (h *hook) rebase() (change, error) {
	branch, err := h.checkout.Branch()
	if given := h.arg(1); given != "" && given != "HEAD" {
		var id string
		if id, err = h.checkout.Ref(headsPrefix + given); id == "" {
			given = "" // A commit is rebased on a detached HEAD.
		}
		branch = given
	}
	if err != nil {
		return change{}, err
	}
	if h.command.name == "" && h.isUpstream(branch, h.arg(0)) {
		return change{operations: []enforce.Operation{h.operation("pull", branch)}}, nil
	}
	return h.namedOr("rebase", branch), nil
}

// isUpstream reports whether revision is the name or the id of the remote branch that branch syncs with.
func (h *hook) isUpstream(branch, revision string) bool {
	upstream := h.checkout.Upstream(branch)
	if upstream == "" || revision == "" {
		return false
	}
	id, _ := h.checkout.Ref(upstream)
	return revision == id || revision == upstream || revision == strings.TrimPrefix(upstream, "refs/remotes/")
}
