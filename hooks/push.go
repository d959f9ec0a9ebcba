package hooks

import (
	"slices"
	"strings"

	"github.com/branch-guard/branch-guard/enforce"
)

// push reads pre-push, whose input has a line for each ref that will change at the remote.
func (h *hook) push() (change, error) {
	current, err := h.checkout.Branch()
	if err != nil {
		return change{}, err
	}
	var named []enforce.Operation
	if h.command.is("push") {
		if h.command.Has("--dry-run") {
			return change{}, nil
		}
		named, _ = h.named()
	}
	found := change{operations: h.mirrorDeletions()}
	for _, line := range h.input {
		newID, ref, oldID := line[0], line[1], line[2]
		found.operations = append(found.operations, h.pushOf(ref, nonZero(oldID), nonZero(newID), current, named))
	}
	return found, nil
}

// mirrorDeletions returns the branches that a mirror push deletes, which git leaves out of the hook's input.
func (h *hook) mirrorDeletions() []enforce.Operation {
	remote, url := h.arg(0), h.arg(1)
	if !h.command.Has("--mirror") {
		if _, set := h.checkout.Config("remote." + remote + ".mirror"); !set {
			return nil
		}
		if mirror, _ := h.git("config", "--type=bool", "remote."+remote+".mirror"); mirror == "false" {
			return nil
		}
	}
	listing, err := h.git("ls-remote", "--heads", "--", url)
	if err != nil {
		return []enforce.Operation{h.operation("push", "*", "delete")}
	}
	var deletions []enforce.Operation
	local := h.checkout.Refs(headsPrefix)
	for line := range strings.Lines(listing) {
		_, ref, _ := strings.Cut(strings.TrimSpace(line), "\t")
		branch, isBranch := strings.CutPrefix(ref, headsPrefix)
		if _, kept := slices.BinarySearch(local, ref); isBranch && !kept {
			deletions = append(deletions, h.operation("push", branch, "delete"))
		}
	}
	return deletions
}

// pushOf returns the operation that moves ref from one id to another at the remote.
func (h *hook) pushOf(ref, from, to, current string, named []enforce.Operation) enforce.Operation {
	branch, isBranch := strings.CutPrefix(ref, headsPrefix)
	if !isBranch {
		branch = current
	}
	isTag := strings.HasPrefix(ref, "refs/tags/")
	for _, op := range named {
		if op.Name == "push" && op.Branch == branch && slices.Contains(op.Forms, "tags") == isTag && slices.Contains(op.Forms, "delete") == (to == "") {
			return op
		}
	}
	forms := h.pushForms(from, to)
	if isTag {
		forms = append(forms, "tags")
	}
	return h.operation("push", branch, forms...)
}

func (h *hook) pushForms(from, to string) []string {
	switch {
	case to == "":
		return []string{"delete"}
	case from != "" && !h.isAncestor(from, to):
		return []string{"force"}
	}
	return nil
}
