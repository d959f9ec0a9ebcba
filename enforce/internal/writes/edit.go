package writes

import (
	"strings"

	"github.com/branch-guard/branch-guard/enforce/internal/op"
	"github.com/branch-guard/branch-guard/enforce/internal/proc"
)

// Edit is a tool's change to one file. With neither Content nor Old, the file's new text is unknown.
type Edit struct {
	// Path may be relative to the starting directory, or start with ~.
	Path string
	// Content is the file's whole new text.
	Content *string
	// Old is replaced by New: where it first occurs, or with All everywhere.
	Old, New string
	All      bool
}

// Edits returns the operations that a tool's edits amount to.
func (w Reader) Edits(edits []Edit) []op.Call {
	writes := make([]proc.Write, len(edits))
	for i, edit := range edits {
		writes[i].Path = w.Abs(edit.Path)
	}
	return w.Calls(writes)
}

// ParsePatch returns the edits of an apply_patch call.
func ParsePatch(patch string) (edits []Edit) {
	for line := range strings.Lines(patch) {
		for _, header := range []string{"*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"} {
			if path, ok := strings.CutPrefix(strings.TrimSpace(line), header); ok {
				edits = append(edits, Edit{Path: strings.TrimSpace(path)})
			}
		}
	}
	return edits
}
