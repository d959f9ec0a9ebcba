package enforce

import (
	"bytes"
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	oper "github.com/branch-guard/branch-guard/enforce/internal/op"
	"github.com/branch-guard/branch-guard/enforce/internal/proc"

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

// unguarding returns an operation for each write that changes a part of the guard, or goes round it.
func (g *Guard) unguarding(writes []proc.Write) []oper.Call {
	var calls []oper.Call
	seen, parts := map[proc.Write]bool{}, map[*repo.Repo][]part{}
	for _, write := range writes {
		if seen[write] || len(write.Path) > disk.MaxPath {
			continue
		}
		seen[write] = true
		write.Path = g.placeUnknown(write.Path)
		start, _ := g.startRepo()
		owner, _ := g.repos.Find(filepath.Dir(unknown.Prefix(write.Path) + "x"))
		calls = append(calls, g.branchFileWrite(write, owner)...)
		for _, r := range []*repo.Repo{cmp.Or(owner, start), start} {
			if parts[r] == nil {
				parts[r] = g.partsFor(r)
			}
			if i := slices.IndexFunc(parts[r], g.changedBy(write, r)); i >= 0 {
				op := g.standing(r)
				op.Name, op.Target = policy.Unguard, parts[r][i].path
				calls = append(calls, oper.Certain(op))
				break
			}
		}
	}
	return calls
}

// branchFileWrite returns a reset if a write goes straight to the file of a branch, which no hook would see.
func (g *Guard) branchFileWrite(write proc.Write, r *repo.Repo) []oper.Call {
	if r == nil || !strings.Contains(write.Path, "heads") || strings.HasSuffix(write.Path, ".lock") {
		return nil
	}
	branch, ok := strings.CutPrefix(filepath.ToSlash(g.entry(write.Path)), filepath.ToSlash(r.CommonDir)+"/"+repo.Heads)
	if !ok {
		return nil
	}
	op := g.standing(r)
	op.Name, op.Branch, op.ByName = "reset", branch, true
	return []oper.Call{{Alternatives: [][]Operation{{op}}}}
}

// placeUnknown reads a path below an unknown directory as one in the starting checkout, unless its end is commonplace.
func (g *Guard) placeUnknown(path string) string {
	rest := unknown.Suffix(path)
	if unknown.Prefix(path) == "" && (strings.Contains(rest, productDir) || strings.Contains(rest, "/.git/")) {
		return filepath.Join(g.startRoot(), rest)
	}
	return path
}

// partsFor lists the user's parts and those of r, which may be nil. A part that is a link is listed at both ends.
func (g *Guard) partsFor(r *repo.Repo) []part {
	root, sharedFiles := g.startRoot(), g.userOpenCodeFiles()
	parts := []part{{path: g.UserPolicyFile()}, {path: g.options.PolicyFile}, {path: g.DataDir()}, {path: g.StateDir()}}
	if r != nil {
		root = r.Root
		for _, path := range []string{filepath.Join(r.CommonDir, productDir), filepath.Join(r.CommonDir, "config"), filepath.Join(r.GitDir, "config.worktree")} {
			parts = append(parts, part{path: path})
		}
		hooksPath := disk.ExpandHome(g.checkout(r).config().Get("core.hooksPath"), g.home)
		for _, name := range hookFiles {
			if parts = append(parts, part{path: filepath.Join(r.CommonDir, "hooks", name)}); hooksPath != "" {
				sharedFiles = append(sharedFiles, filepath.Join(disk.Abs(root, hooksPath), name))
			}
		}
	}
	parts = append(parts, part{path: filepath.Join(root, PolicyFileName)})
	for _, dir := range []string{g.OpenCodeConfigDir(), filepath.Join(root, ".opencode")} {
		for _, plugins := range []string{"plugins", "plugin"} {
			parts = append(parts, part{path: filepath.Join(dir, plugins, productDir), ignored: true})
		}
	}
	for _, path := range slices.Concat(sharedFiles, g.projectOpenCodeFiles(root), []string{filepath.Join(root, "lefthook-local.yml")}) {
		parts = append(parts, part{path: path, shared: true})
	}
	parts = slices.DeleteFunc(parts, func(p part) bool { return !filepath.IsAbs(p.path) })
	for i, p := range parts {
		parts[i].path = g.entry(p.path)
		if p.path = g.repos.Real(p.path); p.path != parts[i].path {
			parts = append(parts, p)
		}
	}
	return parts
}

// entry resolves the links above a path, but not one at its end.
func (g *Guard) entry(path string) string {
	return filepath.Join(g.repos.Real(filepath.Dir(path)), filepath.Base(path))
}

// changedBy returns a test for the parts that a write changes.
func (g *Guard) changedBy(write proc.Write, r *repo.Repo) func(part) bool {
	if unknown.In(write.Path) {
		// An unknown name counts only in a directory that holds little else.
		dir := g.repos.Real(filepath.Dir(unknown.Prefix(write.Path) + "x"))
		inHooks := r != nil && dir == g.repos.Real(filepath.Join(r.CommonDir, "hooks"))
		return func(p part) bool { return disk.Within(dir, p.path) || inHooks && filepath.Dir(p.path) == dir }
	}
	path := g.entry(write.Path)
	if !write.Entry {
		path = g.repos.Real(write.Path)
	}
	// Removing or moving a whole checkout leaves nothing unguarded.
	takesAll := r != nil && disk.Within(r.Root, path) && !write.Ignored
	return func(p part) bool {
		above := write.Tree && disk.Within(p.path, path) && (!takesAll || !disk.Within(p.path, r.Root)) && disk.Exists(p.path)
		return (above || disk.Within(path, p.path)) && (p.ignored || !write.Ignored) && (!p.shared || mentionsUs(p.path))
	}
}

func mentionsUs(path string) bool {
	content, _ := readFile(path)
	return bytes.Contains(content, []byte(productDir))
}
