package gitop

import (
	"cmp"

	"github.com/branch-guard/branch-guard/enforce/internal/proc"
	"github.com/branch-guard/branch-guard/enforce/internal/repo"
	"github.com/branch-guard/branch-guard/enforce/internal/unknown"
)

func branch(c *call) proc.Status {
	switch args := c.args; {
	case args.Has("show-current"):
		if head := c.head(); !head.detached {
			c.Print(head.branch + "\n")
		}
		return c.inRepository()
	case args.Has("delete-merged"):
		c.here("branch", "delete")
		c.movesByName(unknown.Text)
	case args.Has("delete", "D"):
		return c.deleteBranches()
	case args.Has("move", "M", "copy", "C"):
		return c.renameBranch()
	case args.Has("set-upstream-to", "unset-upstream", "edit-description"):
		c.here("branch")
		name := cmp.Or(args.Operand(0), c.head().branch)
		c.trackRevision(name, args.Value("set-upstream-to"), true)
		if args.Has("unset-upstream") {
			c.setUpstream(name, "", "")
		}
	case len(args.Operands) == 0, c.lists(), args.Has("all", "remotes"):
		return c.reads(c.inRepository())
	default:
		c.here("branch")
		_, status := c.makeBranch(newBranch{name: args.Operands[0], start: args.Operand(1), force: args.Has("force")})
		return status
	}
	return c.reads(proc.Presumed)
}

func (c *call) deleteBranches() proc.Status {
	c.here("branch", "delete")
	if c.args.Has("remotes") {
		return c.reads(proc.Presumed)
	}
	status := proc.Presumed
	for _, name := range c.args.Operands {
		name = c.expand(name)
		c.movesByName(name)
		if c.hasBranch(name) == proc.Failure || !unknown.In(name) && name == c.head().branch {
			status = proc.Failure
		} else {
			c.deleteRef(repo.Heads + name)
		}
	}
	return c.reads(status)
}

func (c *call) renameBranch() proc.Status {
	c.here("branch")
	current := c.head().branch
	from, to := current, c.expand(c.args.Operand(0))
	if len(c.args.Operands) > 1 {
		from, to = to, c.expand(c.args.Operands[1])
	}
	moves, forced := c.args.Has("move", "M"), c.args.Has("M", "C", "force")
	if to == "" || from == to && !unknown.In(to) {
		return proc.StatusOf(to != "")
	}
	// A branch without commits has nothing to lose, as in git init && git branch -M main.
	if moves && c.hasRef(repo.Heads+from) != proc.Failure {
		c.movesByName(from)
	}
	if forced {
		c.movesByName(to)
	}
	if c.hasBranch(from) == proc.Failure || !forced && c.hasBranch(to) == proc.Success {
		return proc.Failure
	}
	if remote, name := c.config().Upstream(from); remote != "" {
		c.setUpstream(to, remote, name)
	}
	c.createRef(repo.Heads + to)
	if moves {
		c.deleteRef(repo.Heads + from)
		if from == current {
			c.putHead(c.checkout().gitDir, head{branch: to})
		}
	}
	return proc.Presumed
}

// newBranch is a request to create a branch or, with force, to reset it.
type newBranch struct {
	name, start string
	force       bool
}

// makeBranch returns the head that a checkout of the new branch would have.
func (c *call) makeBranch(b newBranch) (head, proc.Status) {
	name, start := c.expand(b.name), cmp.Or(b.start, "HEAD")
	resets := b.force && c.hasBranch(name) != proc.Failure
	if resets && (unknown.In(name) || c.branchNamed(start) != name) {
		c.movesByName(name)
	}
	if c.checkout().root == "" || c.isRevision(start) == proc.Failure || !resets && !c.canCreate(name) {
		return head{}, proc.Failure
	}
	c.createRef(repo.Heads + name)
	track, given := c.args.Last("track")
	if b.start != "" && !track.Negated {
		c.trackRevision(name, start, given)
	}
	return head{branch: name, fresh: !resets}, proc.Success
}
