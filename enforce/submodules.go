package enforce

import (
	"path/filepath"
	"slices"

	"github.com/branch-guard/branch-guard/enforce/internal/repo"
)

// Submodules returns the submodules that are checked out, and those nested in them.
func (c *Checkout) Submodules() (all []*Checkout) {
	for _, module := range c.repo.Submodules() {
		checkout := c.guard.checkout(module)
		all = append(append(all, checkout), checkout.Submodules()...)
	}
	return all
}

// Superproject returns the checkout that has c as a submodule, or nil.
func (c *Checkout) Superproject() *Checkout {
	outer, err := c.guard.workspace.Repos.Find(filepath.Dir(c.Root))
	if err != nil || !slices.ContainsFunc(outer.Submodules(), func(module *repo.Repo) bool { return module.Root == c.Root }) {
		return nil
	}
	return c.guard.checkout(outer)
}
