package gitop

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/branch-guard/branch-guard/enforce/internal/policy"
	"github.com/branch-guard/branch-guard/enforce/internal/proc"
	"github.com/branch-guard/branch-guard/enforce/internal/repo"
)

// This file has the commands that act on the checked-out branch and its files.

func base(name string) func(*call) proc.Status {
	return func(c *call) proc.Status {
		c.here(name)
		return c.reads(proc.Presumed)
	}
}

// changesFiles ends a command after which the work tree may hold other files.
func changesFiles(c *call) proc.Status {
	c.Touch()
	return c.reads(proc.Presumed)
}

// tidy records that the uncommitted changes on disk are gone.
func (c *call) tidy() { c.setFact(factTidy, c.checkout().gitDir, "yes") }

func commit(c *call) proc.Status {
	if c.finishesSync() && !c.args.Has("amend") {
		c.here(policy.Pull)
	} else {
		c.here("commit", when(c.args.Has("amend"), "amend"), when(c.skipsHooks(), "no-verify"))
	}
	if !c.head().detached {
		c.settle()
	}
	c.tidy()
	return c.reads(proc.Presumed)
}

// sequenced is a command that can stop half-way, to be continued or given up.
func sequenced(name string) func(*call) proc.Status {
	return func(c *call) proc.Status {
		if !c.args.Has("abort", "quit") {
			c.here(name, when(name == "commit" && c.skipsHooks(), "no-verify"))
		}
		c.settle()
		return changesFiles(c)
	}
}

func reset(c *call) proc.Status {
	c.here("reset", when(c.args.Has("hard"), "hard"))
	if !c.args.Has("hard") {
		return c.reads(proc.Presumed)
	}
	c.tidy()
	if !c.head().detached {
		c.settle()
	}
	return changesFiles(c)
}

func remove(c *call) proc.Status {
	c.here("rm")
	if !c.args.Has("cached") {
		c.changesPaths(c.args.Operands, proc.Write{Tree: c.args.Has("r"), Entry: true})
	}
	return c.reads(proc.Presumed)
}

func move(c *call) proc.Status {
	c.here("mv")
	if last := len(c.args.Operands) - 1; last > 0 {
		c.changesPaths(c.args.Operands[:last], proc.Write{Tree: true, Entry: true})
		c.changesPaths(c.args.Operands[last:], proc.Write{Entry: true})
	}
	return changesFiles(c)
}

func restore(c *call) proc.Status {
	c.here("restore")
	if c.args.Has("worktree") || !c.args.Has("staged") {
		c.tidy()
		c.changesPaths(c.args.Operands, proc.Write{})
	}
	return changesFiles(c)
}

func clean(c *call) proc.Status {
	c.here("clean")
	if c.args.Has("x", "X") {
		paths := c.args.Operands
		if len(paths) == 0 {
			paths = []string{"."}
		}
		c.changesPaths(paths, proc.Write{Tree: true, Ignored: true})
	}
	return c.reads(proc.Presumed)
}

func (c *call) changesPaths(pathspecs []string, change proc.Write) {
	for _, change.Path = range pathspecs {
		if below, ok := strings.CutPrefix(change.Path, ":/"); ok {
			change.Path = filepath.Join(c.checkout().root, below)
		}
		c.Changes(change)
	}
}

func stash(c *call) proc.Status {
	action := when(c.args.Dashes != 0, c.args.Operand(0))
	if slices.Contains([]string{"list", "show", "create"}, action) {
		return c.reads(proc.Presumed)
	}
	c.here("stash", when(action == "drop" || action == "clear", "drop"))
	switch action {
	case "branch":
		return c.create(newBranch{name: c.args.Operand(1)})
	case "", "push", "save":
		c.tidy()
		if c.args.Has("all") {
			c.Changes(proc.Write{Path: c.checkout().root, Tree: true, Ignored: true})
		}
	}
	return changesFiles(c)
}

var listFilters = []string{"list", "contains", "no-contains", "with", "without", "merged", "no-merged", "points-at", "forked"}

// lists reports whether git branch or git tag was given an option that makes its operands patterns.
func (c *call) lists() bool {
	_, ok := c.args.Last(listFilters...)
	return ok
}

func tag(c *call) proc.Status {
	switch {
	case c.args.Has("delete"):
		c.here("tag", "delete")
		for _, name := range c.args.Operands {
			c.deleteRef(repo.Tags + name)
		}
	case len(c.args.Operands) == 0, c.lists(), c.args.Has("n", "verify"):
	default:
		c.here("tag")
		c.createRef(repo.Tags + c.args.Operands[0])
	}
	return c.reads(proc.Presumed)
}

// bridge is git svn or git p4, whose subcommands rewrite the checked-out branch or send it away.
func bridge(c *call) proc.Status {
	name := map[string]string{"dcommit": "push", "submit": "push", "commit": "push", "set-tree": "push", "rebase": policy.Pull}[c.args.Operand(0)]
	c.here(cmp.Or(name, policy.Fetch))
	return changesFiles(c)
}
