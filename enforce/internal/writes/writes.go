// Package writes turns changes to files into the operations that they amount to.
package writes

import (
	"path/filepath"
	"strings"

	"github.com/branch-guard/branch-guard/enforce/internal/disk"
	"github.com/branch-guard/branch-guard/enforce/internal/judge"
	"github.com/branch-guard/branch-guard/enforce/internal/op"
	"github.com/branch-guard/branch-guard/enforce/internal/proc"
	"github.com/branch-guard/branch-guard/enforce/internal/repo"
	"github.com/branch-guard/branch-guard/enforce/internal/unknown"
	"github.com/branch-guard/branch-guard/enforce/internal/workspace"
)

// maxText is the most of a file that is read to see what a write changes.
const maxText = 16 << 20

// Reader reads the writes of one workspace.
type Reader struct {
	*workspace.Workspace
	// PolicyFile is a policy that was named in place of the usual ones, or empty.
	PolicyFile string
	// ListsEdit reports whether a policy of a repository, which may be nil, has anything against an edit.
	ListsEdit func(*repo.Repo) bool
	// Weigh judges calls, so that git is asked only about the files on which the answer depends.
	Weigh func(calls ...op.Call) judge.Result
	// Around returns an operation on the checkout around a directory, as a line has left it when a program runs.
	Around func(p proc.Process, dir string) op.Operation
}

// Calls returns the operations of writes: on the guard, on the files of refs, and on those of a checkout.
func (w Reader) Calls(writes []proc.Write) []op.Call {
	var calls []op.Call
	guard, edits := guardedParts{Reader: w, of: map[*repo.Repo][]part{}}, checkoutEdits{Reader: w}
	for _, write := range writes {
		if len(write.Path) > disk.MaxPath {
			continue
		}
		owner := w.owner(write.Path)
		edits.add(write, owner)
		if placed := w.placeUnknown(write.Path); placed != write.Path {
			write.Path, owner = placed, w.owner(placed)
		}
		calls = append(append(calls, w.refWrites(write, owner)...), guard.unguards(write, owner)...)
	}
	return append(calls, edits.calls()...)
}

func (w Reader) owner(path string) *repo.Repo {
	r, _ := w.Repos.Find(knownDir(path))
	return r
}

// knownDir returns the directory that a path certainly lies below.
func knownDir(path string) string { return filepath.Dir(unknown.Prefix(path) + "x") }

// placeUnknown reads a path below an unknown directory as one in the starting checkout, unless its end is commonplace.
func (w Reader) placeUnknown(path string) string {
	rest := unknown.Suffix(path)
	if unknown.Prefix(path) == "" && (strings.Contains(rest, workspace.Product) || strings.Contains(rest, "/.git/")) {
		return filepath.Join(w.Root(), rest)
	}
	return path
}

// entry resolves the links above a path, but not one at its end.
func (w Reader) entry(path string) string {
	return filepath.Join(w.Repos.Real(filepath.Dir(path)), filepath.Base(path))
}

// target returns the real path of what a write changes.
func (w Reader) target(write proc.Write) string {
	if write.Entry {
		return w.entry(write.Path)
	}
	return w.Repos.Real(write.Path)
}
