package gitop

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/branch-guard/branch-guard/enforce/internal/proc"
	"github.com/branch-guard/branch-guard/enforce/internal/repo"
	"github.com/branch-guard/branch-guard/enforce/internal/unknown"
)

func switchBranch(c *call) proc.Status {
	c.here("switch")
	wanted, creates := c.requestedBranch("create", "force-create")
	switch {
	case creates && c.inProgress():
		if wanted.force {
			c.movesByName(wanted.name)
		}
		return proc.Failure
	case creates:
		return c.create(wanted)
	case c.inProgress(), len(c.args.Operands) > 1:
		return proc.Failure
	case c.args.Has("detach"):
		return c.detach(cmp.Or(c.args.Operand(0), "HEAD"))
	}
	return c.enter(c.expand(c.args.Operand(0)))
}

func checkOut(c *call) proc.Status {
	args := c.args
	wanted, creates := c.requestedBranch("b", "B")
	name := c.expand(args.Operand(0))
	paths := c.checkoutPaths(name, creates)
	discards := len(paths) > 0 || args.Has("patch", "pathspec-from-file")
	c.here("checkout", when(discards || args.Has("force"), "discard"))
	switch {
	case discards:
		c.tidy()
		c.changesPaths(paths, proc.Write{})
		return changesFiles(c)
	case creates:
		return c.create(wanted)
	case args.Has("detach"):
		return c.detach(cmp.Or(name, "HEAD"))
	case len(args.Operands) == 0, isHead(name):
		return c.reads(proc.Presumed)
	case c.hasBranch(name) == proc.Failure && c.isRevision(name) == proc.Success:
		return c.detach(name)
	}
	return c.enter(name)
}

// checkoutPaths returns the operands of git checkout that are files rather than a commit.
func (c *call) checkoutPaths(first string, creates bool) []string {
	operands := c.args.Operands
	switch {
	case c.args.Dashes >= 0:
		return operands[c.args.Dashes:]
	case len(operands) == 0, creates, first == "":
		return nil
	case c.isRevision(first) == proc.Success, unknown.In(first) && filepath.Ext(first) == "":
		return operands[1:]
	case len(operands) > 1, c.isPath(first):
		return operands
	}
	return nil
}

func (c *call) isPath(name string) bool {
	if c.Exists(name) || !repo.ValidRef(repo.Heads+name) {
		return true
	}
	// What is left is a remote's branch, a slip, or a tracked file that was deleted.
	own := c.checkout().own
	return own != nil && len(c.remotesWith(name)) == 0 && c.mayRead() && own.Tracks(c.prefix()+name)
}

// requestedBranch reads the options with which checkout, switch and worktree add make a branch.
func (c *call) requestedBranch(create, force string) (newBranch, bool) {
	wanted := newBranch{name: c.args.Value(create, force, "orphan"), start: c.args.Operand(0), force: c.args.Has(force)}
	if _, tracks := c.args.Last("track"); tracks && wanted.name == "" {
		_, wanted.name, _ = strings.Cut(strings.TrimPrefix(strings.TrimPrefix(wanted.start, "refs/"), "remotes/"), "/")
		wanted.name = cmp.Or(wanted.name, when(unknown.In(wanted.start), unknown.Text))
	}
	return wanted, wanted.name != ""
}

func (c *call) create(wanted newBranch) proc.Status {
	if wanted.start != "" && c.isRevision(wanted.start) == proc.Success && c.obstructed(wanted.start) {
		if wanted.force {
			c.movesByName(wanted.name)
		}
		return proc.Failure
	}
	to, status := c.makeBranch(wanted)
	if status == proc.Success {
		c.setHead(to)
	}
	if wanted.start != "" {
		c.Touch()
	}
	return status
}

func (c *call) detach(revision string) proc.Status {
	status := c.isRevision(revision)
	if status == proc.Either {
		c.MayEnd(proc.Failure)
	} else if status == proc.Failure || c.obstructed(revision) {
		return proc.Failure
	}
	c.Touch()
	c.setHead(head{detached: true})
	return proc.Success
}

// enter switches to an existing branch, or to a new one that follows a remote's branch of that name.
func (c *call) enter(name string) proc.Status {
	switch exists := c.hasBranch(name); {
	case name == "", name == detachedName, c.checkout().root == "":
		return proc.Failure
	case exists == proc.Success && name == c.head().branch && !c.head().detached:
	case exists == proc.Success:
		if !c.args.Has("ignore-other-worktrees") && c.checkedOutElsewhere(name) || c.obstructed(repo.Heads+name) {
			return proc.Failure
		}
	case exists == proc.Either:
		c.MayEnd(proc.Failure)
	case !c.guessBranch(name):
		return proc.Failure
	}
	if c.inProgress() {
		// git checkout leaves a stopped merge or rebase, unless conflicts remain.
		c.MayEnd(proc.Failure)
		c.settle()
	}
	c.Touch()
	c.setHead(head{branch: c.follow(name)})
	return proc.Success
}

// guessBranch creates a branch from the one remote that has it, and reports whether that may work.
func (c *call) guessBranch(name string) bool {
	guess, given := c.args.Last("guess")
	if guess.Negated || !given && repo.IsFalse(c.config().Get("checkout.guess")) || !c.canCreate(name) {
		return false
	}
	remotes := c.remotesWith(name)
	if preferred := c.config().Get("checkout.defaultRemote"); slices.Contains(remotes, preferred) {
		remotes = []string{preferred}
	}
	switch {
	case len(remotes) == 0 && c.mayHaveNewRefs():
		c.MayEnd(proc.Failure)
		remotes = []string{"origin"}
	case len(remotes) != 1, c.obstructed(c.config().Tracking(remotes[0], name)):
		return false
	}
	c.createRef(repo.Heads + name)
	c.setUpstream(name, remotes[0], name)
	return true
}

func (c *call) remotesWith(branch string) []string {
	return slices.DeleteFunc(c.config().Remotes(), func(remote string) bool {
		tracking := c.config().Tracking(remote, branch)
		return tracking == "" || c.hasRef(tracking) != proc.Success
	})
}

// obstructed reports whether git would refuse to go to a revision for fear of overwriting uncommitted changes.
func (c *call) obstructed(revision string) bool {
	place, pr := c.checkout(), c.predictor
	if place.own == nil || isHead(revision) || c.name == "worktree" || c.args.Has("force", "discard-changes", "merge") {
		return false
	}
	switch pr.Switches {
	case Trust:
		pr.Trusted = true
		return false
	case Doubt:
		c.MayEnd(proc.Failure)
		return false
	}
	if !c.mayRead() {
		return false
	}
	differing, err := place.own.Differing(c.onDiskRevision("HEAD"), c.onDiskRevision(revision))
	if err != nil {
		// One side is a branch that the line has made.
		return false
	}
	var uncommitted []string
	if len(differing) > 0 && c.fact(factTidy, place.gitDir) == "" {
		if uncommitted, err = place.own.Uncommitted(c.config()); err != nil {
			c.MayEnd(proc.Failure)
		}
	}
	c.Spend((len(differing) + len(uncommitted)) / 8)
	return slices.ContainsFunc(differing, func(path string) bool {
		_, dirty := slices.BinarySearch(uncommitted, path)
		_, written := c.Written(filepath.Join(place.root, path))
		return dirty || written && c.fact(factTidy, place.gitDir) == ""
	})
}

func bisect(c *call) proc.Status {
	place := c.checkout()
	switch action, rest := c.args.Operand(0), c.args.Operands[min(1, len(c.args.Operands)):]; action {
	case "", "help", "log", "terms", "view", "visualize":
	case "reset":
		start := c.fact(factBisect, place.gitDir)
		if start == "" && place.own != nil {
			start = place.own.StateFile("BISECT_START")
		}
		if start = cmp.Or(c.args.Operand(1), start); start != "" {
			c.setHead(head{branch: c.branchNamed(start), detached: c.branchNamed(start) == ""})
		}
	case "run":
		c.enterRoot()
		c.Exec(rest...)
	default:
		if now := c.head(); !now.detached {
			c.setFact(factBisect, place.gitDir, now.branch)
		}
		// HEAD is detached once git has both a good and a bad commit.
		if action != "start" || len(rest) < 2 {
			c.MayEnd(proc.Presumed)
		}
		if action != "start" || len(rest) > 1 {
			c.setHead(head{detached: true})
		}
	}
	return changesFiles(c)
}
