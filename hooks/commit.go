package hooks

// commit reads pre-commit and prepare-commit-msg. The second also runs for
// --no-verify, merges, picks and reverts.
func (h *hook) commit() (change, error) {
	branch, err := h.checkout.Branch()
	if err != nil {
		return change{}, err
	}
	return h.namedOr(branch, h.commitByShape), nil
}
