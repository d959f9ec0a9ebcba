package enforce

import (
	"cmp"

	"github.com/branch-guard/branch-guard/enforce/internal/disk"
	"github.com/branch-guard/branch-guard/enforce/internal/repo"
)

// ErrNoRepository says that a directory lies in no git repository.
var ErrNoRepository = repo.ErrNotFound

// Checkout is a work tree, or a bare repository, as its Guard first saw it.
type Checkout struct {
	// Root is the top of the work tree, or GitDir when there is none. All three are real paths.
	Root, GitDir, CommonDir string

	repo  *repo.Repo
	guard *Guard
}

// Checkout returns the repository that git would use in Dir, given GIT_DIR.
func (g *Guard) Checkout() (*Checkout, error) {
	r, err := g.workspace.Start()
	if err != nil {
		return nil, err
	}
	return g.checkout(r), nil
}

func (g *Guard) checkout(r *repo.Repo) *Checkout {
	return &Checkout{Root: r.Root, GitDir: r.GitDir, CommonDir: r.CommonDir, repo: r, guard: g}
}

// UseCommittedPolicy makes the project's policy in a commit, if it holds one, count instead of the work tree's.
// A hook needs this when git has already rewritten the files.
func (c *Checkout) UseCommittedPolicy(commit string) { c.guard.sources.UseCommitted(c.repo, commit) }

// Branch returns the checked-out branch, or mid-rebase the one being rebased. It is empty when HEAD is otherwise detached.
func (c *Checkout) Branch() (string, error) {
	head, err := c.repo.Head()
	return head.Branch, err
}

// Detached reports whether HEAD is on no branch, which is also the case mid-rebase.
func (c *Checkout) Detached() bool {
	head, _ := c.repo.Head()
	return head.Detached
}

// Ref returns the object id of a full ref name such as refs/heads/main or HEAD. It is empty when there is no such ref.
func (c *Checkout) Ref(name string) (string, error) { return c.repo.Resolve(name) }

// Refs returns the full names below a prefix that ends in a slash, or as many as could be read.
func (c *Checkout) Refs(prefix string) []string {
	names, _ := c.repo.List(prefix)
	return names
}

// Config returns the last value of a git configuration key. Nothing is set when the configuration cannot be read.
func (c *Checkout) Config(key string) (string, bool) { return c.config().Lookup(key) }

// ConfigAll returns every value of a key, in git's order.
func (c *Checkout) ConfigAll(key string) []string { return c.config().All(key) }

func (c *Checkout) config() repo.Config { return c.guard.workspace.Config(c.repo) }

// Upstream returns the tracking ref of a branch that follows a remote branch of the same name, or nothing.
func (c *Checkout) Upstream(branch string) string { return c.config().SyncRef(branch) }

// DefaultBranch returns the remote's default branch, else the first usual name that exists.
// In a repository with no commits it is the checked-out branch.
func (c *Checkout) DefaultBranch() string {
	if name := c.guard.workspace.DefaultBranch(c.repo); name != "" {
		return name
	}
	if branch, _ := c.Branch(); len(c.Refs(repo.Heads)) <= 1 {
		return cmp.Or(branch, "main")
	}
	return "main"
}

// Worktrees returns the main checkout and each linked one that still exists.
func (c *Checkout) Worktrees() []*Checkout {
	var all []*Checkout
	for _, worktree := range c.repo.Worktrees() {
		if disk.IsDir(worktree.Root) {
			all = append(all, c.guard.checkout(worktree))
		}
	}
	return all
}
