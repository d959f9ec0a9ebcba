package enforce

// Submodules returns the submodules that are checked out, and those nested in them.
func (c *Checkout) Submodules() (all []*Checkout) {
	for _, module := range c.repo.Submodules() {
		checkout := c.guard.checkout(module)
		all = append(append(all, checkout), checkout.Submodules()...)
	}
	return all
}
