package hooks

import (
	"slices"
	"strings"

	"github.com/branch-guard/branch-guard/enforce"
)

// movers are the operations that can explain why a branch moves.
var movers = []string{"cherry-pick", "commit", "fetch", "merge", "pull", "rebase", "reset", "revert"}

// named returns what the engine makes of the command's arguments. The open operations are
// those whose branch the arguments do not show, as with update-ref --stdin.
func (h *hook) named() (known, open []enforce.Operation) {
	// Refspecs that were read from the input make a fetch look harmless.
	if h.command.Name == "" || (h.command.is("fetch") && h.command.Has("--stdin")) {
		return nil, nil
	}
	for _, op := range h.guard.Git(h.command.argv()) {
		switch {
		case strings.Contains(op.Name, "*"):
		case strings.Contains(op.Branch, "*"):
			open = append(open, op)
		default:
			known = append(known, op)
		}
	}
	if h.event != preRebase && h.command.runner.is("rebase") && h.rebasing() {
		known = h.withStackedBranches(known)
	}
	return known, open
}

func moves(operations []enforce.Operation, branch string) bool {
	return slices.ContainsFunc(operations, func(op enforce.Operation) bool {
		return op.Branch == branch && slices.Contains(movers, op.Name)
	})
}

// namedOr returns the command's operations, and name too if they do not explain why branch moves.
func (h *hook) namedOr(name, branch string) change {
	named, _ := h.named()
	if moves(named, branch) {
		return change{operations: named, branch: branch}
	}
	return change{operations: append(named, h.operation(name, branch))}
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

// updateByShape names an update that the command's arguments do not explain.
func (h *hook) updateByShape(update refUpdate) enforce.Operation {
	if h.command.is("receive-pack") {
		return h.operation("push", update.branch, h.pushForms(update.from, update.to)...)
	}
	current, _ := h.checkout.Branch()
	op := h.operation(h.nameByShape(update, update.branch == current), update.branch)
	op.ByName = op.Name == "reset" && update.branch != current
	return op
}

func (h *hook) nameByShape(update refUpdate, checkedOut bool) string {
	switch {
	case h.refreshesMirror():
		return "fetch"
	case update.to == "":
		return "reset"
	case h.isUpstream(update.branch, update.to) && h.isAncestor(update.from, update.to):
		if checkedOut {
			return "pull"
		}
		return "fetch"
	case slices.Contains(h.stackedBranches(), update.branch):
		return "rebase"
	case !checkedOut:
		return "reset"
	case h.rebasing() && h.isUpstream(update.branch, h.stateFile("rebase-merge/onto")):
		return "pull"
	case h.rebasing(), h.env.get("GIT_INDEX_FILE") != "", h.isChild(update):
		return h.commitByShape()
	}
	return "reset"
}

// refreshesMirror spots a plain fetch in a bare repository, whose branches may be its remote's.
func (h *hook) refreshesMirror() bool {
	return h.command.is("fetch") && len(h.command.Operands()) < 2 && h.checkout.Root == h.checkout.GitDir
}

// isChild reports whether the update adds one commit to the branch.
func (h *hook) isChild(update refUpdate) bool {
	parent, _ := h.git("rev-parse", "--verify", "--quiet", update.to+"^")
	return parent == update.from
}

// isUpstream reports whether revision is a name or the id of the remote branch that branch syncs with.
func (h *hook) isUpstream(branch, revision string) bool {
	upstream := h.checkout.Upstream(branch)
	if upstream == "" || revision == "" {
		return false
	}
	id, _ := h.checkout.Ref(upstream)
	return slices.Contains([]string{id, upstream, strings.TrimPrefix(upstream, "refs/remotes/"), "@{u}", "@{upstream}"}, revision)
}
