package gitop

import (
	"cmp"
	"slices"
	"strings"

	"github.com/branch-guard/branch-guard/enforce/internal/policy"
	"github.com/branch-guard/branch-guard/enforce/internal/proc"
	"github.com/branch-guard/branch-guard/enforce/internal/repo"
	"github.com/branch-guard/branch-guard/enforce/internal/unknown"
)

// This file has merge, rebase and pull, each of which is a mere sync when it takes in the branch's own upstream.

// isUpstream tells whether a revision is the remote branch of the same name that branch follows. Empty means the upstream.
func (c *call) isUpstream(branch, revision string) proc.Status {
	place := c.checkout()
	upstream := c.config().SyncRef(branch)
	switch revision = c.expand(revision); {
	case upstream == "" && (unknown.In(branch) || place.blind()), upstream != "" && revision == unknown.Text:
		return proc.Either
	case upstream == "":
		return proc.Failure
	case revision == "", revision == upstream:
		return proc.Success
	case revision == "FETCH_HEAD":
		return proc.StatusOf(c.fetchedUpstream(branch))
	case isObjectName(revision) && place.refs != nil:
		id, _ := place.refs.Resolve(upstream)
		return proc.StatusOf(strings.HasPrefix(id, revision))
	}
	return proc.StatusOf(cmp.Or(c.fullRef(revision), repo.Remotes+revision) == upstream)
}

func (c *call) fetchedUpstream(branch string) bool {
	place := c.checkout()
	if fetched := strings.Fields(c.fact(factFetched, place.commonDir)); len(fetched) > 0 || place.own == nil {
		return len(fetched) > 0 && c.namesUpstream(branch, fetched[0], fetched[1:])
	}
	var merged []string
	for line := range strings.Lines(place.own.StateFile("FETCH_HEAD")) {
		if id, _, ok := strings.Cut(line, "\t\t"); ok {
			merged = append(merged, id)
		}
	}
	return len(merged) == 1 && c.isUpstream(branch, merged[0]) == proc.Success
}

// namesUpstream reports whether a remote and its refspecs bring branch's upstream and nothing else to merge.
func (c *call) namesUpstream(branch, remote string, refspecs []string) bool {
	own, _ := c.config().Upstream(branch)
	if c.config().SyncRef(branch) == "" || remote != own && remote != c.config().Get("remote."+own+".url") {
		return false
	}
	return !slices.ContainsFunc(refspecs, func(text string) bool {
		source := parseRefspec(text).source
		isDefault := source == "HEAD" && c.target(repo.Remotes+own+"/HEAD") == c.config().SyncRef(branch)
		return shortBranch(source) != branch && !isDefault
	})
}

// finishesSync reports whether the merge or rebase that waits to be finished is a sync.
func (c *call) finishesSync() bool {
	head, other := c.head(), c.stateFile("MERGE_HEAD")
	if head.detached {
		other = cmp.Or(c.stateFile("rebase-merge/onto"), c.stateFile("rebase-apply/onto"))
	}
	return isObjectName(other) && c.isUpstream(head.branch, other) == proc.Success
}

// syncOr records a sync of branch, or else the named operation, or both as alternatives.
func (c *call) syncOr(name, branch string, syncs proc.Status) {
	if syncs == proc.Success {
		name = policy.Pull
	}
	c.on(branch, name).MaySync = syncs == proc.Either
}

func merge(c *call) proc.Status {
	switch branch := c.head().branch; {
	case c.args.Has("abort", "quit"):
	case c.args.Has("continue"):
		c.syncOr("merge", branch, proc.StatusOf(c.finishesSync()))
	case len(c.args.Operands) > 1:
		c.here("merge")
	default:
		c.syncOr("merge", branch, c.isUpstream(branch, c.args.Operand(0)))
	}
	c.settle()
	return changesFiles(c)
}

func pull(c *call) proc.Status {
	branch := c.head().branch
	remote, refspecs := cmp.Or(c.args.Operand(0), c.fetchRemote()), c.args.Operands[min(1, len(c.args.Operands)):]
	syncs := proc.StatusOf(c.namesUpstream(branch, remote, refspecs))
	if syncs == proc.Failure && (unknown.In(branch) || slices.ContainsFunc(c.args.Operands, unknown.In)) {
		syncs = proc.Either
	}
	// With no arguments, an unknown branch most likely has the upstream that git gave it.
	if len(c.args.Operands) == 0 && c.checkout().cloned && syncs == proc.Either {
		syncs = proc.Success
	}
	rebases := c.pullRebases(branch)
	c.syncOr(cmp.Or(when(rebases, "rebase"), "merge"), branch, syncs)
	c.fetchInto(remote, refspecs)
	if rebases && c.config().Bool("rebase.updateRefs") {
		c.updatesRefs("HEAD", cmp.Or(when(len(refspecs) == 0, "@{u}"), remote+"/"+c.args.Operand(1)))
	}
	return changesFiles(c)
}

func (c *call) pullRebases(branch string) bool {
	if option, ok := c.args.Last("rebase"); ok {
		return !option.Negated && !repo.IsFalse(option.Value)
	}
	if value, ok := c.config().Lookup("branch." + branch + ".rebase"); ok {
		return !repo.IsFalse(value)
	}
	return c.config().Bool("pull.rebase")
}

// rewritingOptions make a rebase change commits even when it has nothing to catch up with.
var rewritingOptions = []string{
	"onto", "root", "interactive", "autosquash", "force-rebase", "no-ff", "signoff", "trailer", "whitespace",
	"reset-author-date", "committer-date-is-author-date",
}

func rebase(c *call) proc.Status {
	if c.args.Has("abort", "quit", "continue", "skip", "edit-todo") {
		return c.resumeRebase()
	}
	upstream, other := c.args.Operand(0), c.args.Operand(1)
	if c.args.Has("root") {
		upstream, other = "", upstream
	}
	if other != "" && !isHead(other) {
		// Only a plain branch name is checked out; anything else is rebased on a detached HEAD.
		name := c.expand(other)
		isBranch := c.hasBranch(name) != proc.Failure
		c.setHead(head{branch: when(isBranch, c.follow(name)), detached: !isBranch})
	}
	now, syncs := c.head(), proc.Failure
	if !c.args.Has(rewritingOptions...) {
		syncs = c.isUpstream(now.branch, upstream)
	}
	c.syncOr("rebase", now.branch, syncs)
	if option, ok := c.args.Last("update-refs"); ok && !option.Negated || !ok && c.config().Bool("rebase.updateRefs") {
		c.updatesRefs("HEAD", cmp.Or(upstream, when(!c.args.Has("root"), "@{u}")))
	}
	for _, command := range c.args.Values("exec") {
		c.enterRoot()
		c.Shell(command)
	}
	return changesFiles(c)
}

// updatesRefs records the rebase of each other branch that points between upstream and tip.
func (c *call) updatesRefs(tip, upstream string) {
	filters := []string{"--merged=" + c.onDiskRevision(tip)}
	if upstream != "" {
		filters = append(filters, "--no-merged="+c.onDiskRevision(upstream))
	}
	c.onBranchesWhere("rebase", filters...)
}

func (c *call) resumeRebase() proc.Status {
	now := c.head()
	if !c.args.Has("abort", "quit") {
		c.syncOr("rebase", now.branch, proc.StatusOf(c.finishesSync()))
		for line := range strings.FieldsSeq(c.stateFile("rebase-merge/update-refs")) {
			if branch, ok := strings.CutPrefix(line, repo.Heads); ok {
				c.on(branch, "rebase")
			}
		}
	}
	if now.detached && now.branch != "" && !c.args.Has("edit-todo") {
		quits := c.args.Has("quit")
		c.putHead(c.checkout().gitDir, head{branch: when(!quits, now.branch), detached: quits})
		c.settle()
	}
	return changesFiles(c)
}
