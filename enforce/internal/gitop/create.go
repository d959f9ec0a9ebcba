package gitop

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/branch-guard/branch-guard/enforce/internal/disk"
	"github.com/branch-guard/branch-guard/enforce/internal/getopt"
	"github.com/branch-guard/branch-guard/enforce/internal/proc"
	"github.com/branch-guard/branch-guard/enforce/internal/repo"
	"github.com/branch-guard/branch-guard/enforce/internal/unknown"
)

// This file has the commands that make checkouts, and those that run git in other ones.

// makeCheckout records a new checkout at a real path, and goes on inside it.
func (c *call) makeCheckout(root, origin, source string, at head) {
	c.MakeDir(filepath.Join(root, when(!c.args.Has("bare", "mirror"), ".git")))
	if !unknown.In(root) {
		c.setFact(factMade, root, origin+" "+source)
	}
	c.located, c.settings = c.checkoutAround(root), nil
	c.putHead(c.located.gitDir, at)
	if origin != madeByWorktree {
		c.addToFact(factWorktrees, c.located.commonDir, root)
	}
}

func initialise(c *call) proc.Status {
	root := c.Real(cmp.Or(c.args.Operand(0), "."))
	if !unknown.In(root) && c.checkoutAt(root).root == "" {
		branch := cmp.Or(c.args.Value("initial-branch"), c.config().Get("init.defaultBranch"), "master")
		c.makeCheckout(root, madeByInit, "", head{branch: branch})
	}
	return c.reads(proc.Success)
}

func clone(c *call) proc.Status {
	url := c.args.Operand(0)
	name := strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(url, "/"), ".git"), "/")
	name = name[strings.LastIndexAny(name, "/:")+1:] + when(c.args.Has("bare", "mirror"), ".git")
	root := c.Real(cmp.Or(c.args.Operand(1), name))
	if url == "" || !unknown.In(root) && c.checkoutAt(root).root != "" {
		return proc.Failure
	}
	source, branch := &checkout{}, unknown.Text
	if path := c.Real(strings.TrimPrefix(url, "file://")); !unknown.In(path) {
		if source = c.checkoutAt(path); source.root != "" {
			branch = c.headOf(source).branch
		}
	}
	branch, remote := cmp.Or(c.args.Value("branch"), branch), cmp.Or(c.args.Value("origin"), "origin")
	c.makeCheckout(root, madeByClone, source.root, head{branch: branch, detached: branch == ""})
	c.createRef(repo.Heads + branch)
	c.addRemote(remote, url)
	c.setUpstream(branch, remote, branch)
	for _, setting := range c.args.Values("config") {
		key, value, _ := strings.Cut(setting, "=")
		c.set(key, value)
	}
	if c.args.Has("mirror") {
		c.set("remote."+remote+".mirror", "true")
		c.createRef(repo.Heads + unknown.Text)
	}
	return changesFiles(c)
}

func worktree(c *call) proc.Status {
	action, path := c.args.Operand(0), c.args.Operand(1)
	if path == "" || c.checkout().root == "" {
		return c.reads(c.inRepository())
	}
	switch path = c.Real(path); action {
	case "add":
		at, status := c.worktreeHead(path)
		if status == proc.Failure {
			return status
		}
		c.addWorktree(path, at)
	case "remove", "move":
		old := c.checkoutAround(path)
		if old.root != path {
			break
		}
		at := c.headOf(old)
		c.putHead(old.gitDir, head{detached: true})
		if action == "move" {
			c.addWorktree(c.Real(c.args.Operand(2)), at)
		}
	}
	return changesFiles(c)
}

func (c *call) addWorktree(root string, at head) {
	parent := c.checkout()
	c.addToFact(factWorktrees, parent.commonDir, root)
	c.makeCheckout(root, madeByWorktree, when(parent.root != root, parent.root), at)
}

// worktreeHead returns where a new worktree will stand.
func (c *call) worktreeHead(path string) (head, proc.Status) {
	name, start := c.args.Value("b", "B"), c.expand(c.args.Operand(2))
	switch {
	case name != "":
		return c.makeBranch(newBranch{name: name, start: start, force: c.args.Has("B")})
	case c.args.Has("detach"):
		return head{detached: true}, proc.Success
	case start == "" && c.hasBranch(filepath.Base(path)) == proc.Failure:
		return c.makeBranch(newBranch{name: filepath.Base(path)})
	}
	name = cmp.Or(start, filepath.Base(path))
	switch exists := c.hasBranch(name); {
	case exists == proc.Success && !c.args.Has("force") && (name == c.head().branch || c.checkedOutElsewhere(name)):
		return head{}, proc.Failure
	case exists != proc.Failure:
		return head{branch: c.follow(name)}, proc.Success
	case c.isRevision(name) == proc.Success:
		return head{detached: true}, proc.Success
	}
	return head{branch: name}, proc.StatusOf(c.guessBranch(name))
}

func submodule(c *call) proc.Status {
	if c.args.Operand(0) != "foreach" {
		return changesFiles(c)
	}
	args := getopt.Spec("+recursive").Parse(c.args.Operands[1:])
	if len(args.Operands) == 0 {
		return proc.Presumed
	}
	c.handOver()
	place := c.checkout()
	modules := c.submodules(place.own, args.Has("recursive"))
	if place.own == nil && place.root != "" {
		modules = []string{unknown.Text}
	}
	c.Setenv("GIT_DIR", "")
	c.Setenv("toplevel", place.root)
	for _, root := range modules {
		c.SetDir(root)
		for _, name := range []string{"name", "sm_path", "displaypath", "path"} {
			c.Setenv(name, strings.TrimPrefix(root, place.root+"/"))
		}
		c.Setenv("sha1", unknown.Text)
		c.Shell(args.Operands[0]+when(len(args.Operands) > 1, ` "$@"`), args.Operands[1:]...)
	}
	return changesFiles(c)
}

func (c *call) submodules(r *repo.Repo, recursive bool) []string {
	if r == nil {
		return nil
	}
	var roots []string
	for _, module := range r.Submodules() {
		if roots = append(roots, module.Root); recursive && c.Spend(8) {
			roots = append(roots, c.submodules(module, true)...)
		}
	}
	return roots
}

func forEachRepo(c *call) proc.Status {
	paths := c.config().All(c.args.Value("config"))
	c.handOver()
	for _, path := range paths {
		c.Exec(append([]string{"git", "-C", disk.ExpandHome(path, c.Getenv("HOME"))}, c.args.Operands...)...)
	}
	return proc.Presumed
}
