// Package writes turns changes to files into the operations that they amount to.
package writes

import (
	"bytes"
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/branch-guard/branch-guard/enforce/internal/host"
	"github.com/branch-guard/branch-guard/enforce/internal/journal"
	"github.com/branch-guard/branch-guard/enforce/internal/op"
	"github.com/branch-guard/branch-guard/enforce/internal/proc"
	"github.com/branch-guard/branch-guard/enforce/internal/sources"
	"github.com/branch-guard/branch-guard/enforce/internal/workspace"

	"github.com/branch-guard/branch-guard/enforce/internal/disk"
	"github.com/branch-guard/branch-guard/enforce/internal/policy"
	"github.com/branch-guard/branch-guard/enforce/internal/repo"
	"github.com/branch-guard/branch-guard/enforce/internal/unknown"
)

// hookFiles are the names under which git, or a tool that moved them aside, runs our hooks.
var hookFiles = []string{
	"pre-commit", "prepare-commit-msg", "pre-rebase", "pre-push", "reference-transaction",
	"pre-commit.legacy", "prepare-commit-msg.legacy", "pre-rebase.legacy", "pre-push.legacy",
}

// part is a file or a directory that belongs to the guard.
type part struct {
	path string
	// shared marks a file that is ours only while it mentions us.
	shared bool
	// ignored marks what the installer hides from git, and git clean -x would therefore delete.
	ignored bool
}

// Reader reads the writes of one workspace.
type Reader struct {
	*workspace.Workspace
	// PolicyFile is a policy that was named in place of the usual ones, or empty.
	PolicyFile string
}

// Calls returns an operation for each write that changes a part of the guard, or goes round it.
func (w Reader) Calls(writes []proc.Write) []op.Call {
	var calls []op.Call
	seen, parts := map[proc.Write]bool{}, map[*repo.Repo][]part{}
	for _, write := range writes {
		if seen[write] || len(write.Path) > disk.MaxPath {
			continue
		}
		seen[write] = true
		write.Path = w.placeUnknown(write.Path)
		start, _ := w.Start()
		owner, _ := w.Repos.Find(filepath.Dir(unknown.Prefix(write.Path) + "x"))
		calls = append(calls, w.branchFileWrite(write, owner)...)
		for _, r := range []*repo.Repo{cmp.Or(owner, start), start} {
			if parts[r] == nil {
				parts[r] = w.partsFor(r)
			}
			if i := slices.IndexFunc(parts[r], w.changedBy(write, r)); i >= 0 {
				change := w.OnHead(r, policy.Unguard)
				change.Target = parts[r][i].path
				calls = append(calls, op.Certain(change))
				break
			}
		}
	}
	return calls
}

// branchFileWrite returns a reset if a write goes straight to the file of a branch, which no hook would see.
func (w Reader) branchFileWrite(write proc.Write, r *repo.Repo) []op.Call {
	if r == nil || !strings.Contains(write.Path, "heads") || strings.HasSuffix(write.Path, ".lock") {
		return nil
	}
	branch, ok := strings.CutPrefix(filepath.ToSlash(w.entry(write.Path)), filepath.ToSlash(r.CommonDir)+"/"+repo.Heads)
	if !ok {
		return nil
	}
	reset := w.OnHead(r, "reset")
	reset.Branch, reset.ByName = branch, true
	return []op.Call{op.Certain(reset)}
}

// placeUnknown reads a path below an unknown directory as one in the starting checkout, unless its end is commonplace.
func (w Reader) placeUnknown(path string) string {
	rest := unknown.Suffix(path)
	if unknown.Prefix(path) == "" && (strings.Contains(rest, workspace.Product) || strings.Contains(rest, "/.git/")) {
		return filepath.Join(w.Root(), rest)
	}
	return path
}

// partsFor lists the user's parts and those of r, which may be nil. A part that is a link is listed at both ends.
func (w Reader) partsFor(r *repo.Repo) []part {
	root, sharedFiles := w.Root(), []string{}
	parts := []part{{path: w.UserPolicyFile()}, {path: w.PolicyFile}, {path: w.DataDir()}, {path: w.StateDir()}}
	if r != nil {
		root = r.Root
		for _, path := range []string{filepath.Join(r.CommonDir, workspace.Product), filepath.Join(r.CommonDir, "config"), filepath.Join(r.GitDir, "config.worktree")} {
			parts = append(parts, part{path: path})
		}
		parts = append(parts, part{path: filepath.Dir(journal.Fallback(r.CommonDir).Path)})
		hooksPath := disk.ExpandHome(w.Config(r).Get("core.hooksPath"), w.Env.Home())
		for _, name := range hookFiles {
			parts = append(parts, part{path: filepath.Join(r.CommonDir, "hooks", name)})
			if hooksPath != "" {
				sharedFiles = append(sharedFiles, filepath.Join(disk.Abs(root, hooksPath), name))
			}
		}
	}
	parts = append(parts, part{path: filepath.Join(root, workspace.PolicyFileName)})
	for _, h := range host.All {
		sharedFiles = slices.Concat(sharedFiles, h.UserSettings(w.Env), h.ProjectSettings(root, w.Repos.Real(w.Dir)))
		if h.Installed == nil {
			continue
		}
		for _, path := range h.Installed(w.Env, root) {
			parts = append(parts, part{path: path, ignored: true})
		}
	}
	for _, path := range append(sharedFiles, filepath.Join(root, "lefthook-local.yml")) {
		parts = append(parts, part{path: path, shared: true})
	}
	parts = slices.DeleteFunc(parts, func(p part) bool { return !filepath.IsAbs(p.path) })
	for i, p := range parts {
		parts[i].path = w.entry(p.path)
		p.path = w.Repos.Real(p.path)
		if p.path != parts[i].path {
			parts = append(parts, p)
		}
	}
	return parts
}

// entry resolves the links above a path, but not one at its end.
func (w Reader) entry(path string) string {
	return filepath.Join(w.Repos.Real(filepath.Dir(path)), filepath.Base(path))
}

// changedBy returns a test for the parts that a write changes.
func (w Reader) changedBy(write proc.Write, r *repo.Repo) func(part) bool {
	if unknown.In(write.Path) {
		// An unknown name counts only in a directory that holds little else.
		dir := w.Repos.Real(filepath.Dir(unknown.Prefix(write.Path) + "x"))
		inHooks := r != nil && dir == w.Repos.Real(filepath.Join(r.CommonDir, "hooks"))
		return func(p part) bool { return disk.Within(dir, p.path) || inHooks && filepath.Dir(p.path) == dir }
	}
	path := w.entry(write.Path)
	if !write.Entry {
		path = w.Repos.Real(write.Path)
	}
	// Removing or moving a whole checkout leaves nothing unguarded.
	takesAll := r != nil && disk.Within(r.Root, path) && !write.Ignored
	return func(p part) bool {
		above := write.Tree && disk.Within(p.path, path) && (!takesAll || !disk.Within(p.path, r.Root)) && disk.Exists(p.path)
		return (above || disk.Within(path, p.path)) && (p.ignored || !write.Ignored) && (!p.shared || mentionsUs(p.path))
	}
}

func mentionsUs(path string) bool {
	content, _ := sources.ReadFile(path)
	return bytes.Contains(content, []byte(workspace.Product))
}
