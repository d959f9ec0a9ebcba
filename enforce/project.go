package enforce

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/branch-guard/branch-guard/enforce/internal/config"
	"github.com/branch-guard/branch-guard/enforce/internal/disk"
	"github.com/branch-guard/branch-guard/enforce/internal/repo"
)

// rootFiles are the sources that can stand at the root of a checkout, our own file first.
var rootFiles = []string{PolicyFileName, "opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"}

// project is the sources of one place: our own file, and our last entry in OpenCode's files.
type project struct {
	sources  []config.Source
	hasFile  bool
	hasEntry bool
	// contents holds the files that gave a valid policy, by path.
	contents map[string][]byte
}

func (p project) binds() bool { return slices.ContainsFunc(p.sources, config.Source.Binds) }

func readFile(path string) ([]byte, error) { return disk.Read(path, config.MaxSize) }

func readProject(read func(string) ([]byte, error), policyFile string, openCodeFiles []string) project {
	p := project{contents: map[string][]byte{}}
	add := func(source config.Source, content []byte) {
		p.sources = append(p.sources, source)
		if source.Policy != nil {
			p.contents[source.Path] = content
		}
	}
	if content, err := read(policyFile); err == nil {
		add(config.Parse(policyFile, content), content)
	} else if !disk.Missing(err) {
		add(config.Unreadable(policyFile, err), nil)
	}
	p.hasFile = len(p.sources) > 0
	for _, file := range slices.Backward(openCodeFiles) {
		content, err := read(file)
		if err != nil && !disk.Missing(err) {
			add(config.Unreadable(file, err), nil)
		} else if err == nil {
			if entry := config.ParseOpenCode(file, content).Source; entry != nil {
				add(*entry, content)
				p.hasEntry = true
				break
			}
		}
	}
	return p
}

// readRoot reads rootFiles under a prefix, which is a directory or a revision.
func readRoot(read func(string) ([]byte, error), prefix string) project {
	paths := make([]string, len(rootFiles))
	for i, name := range rootFiles {
		paths[i] = prefix + filepath.FromSlash(name)
	}
	return readProject(read, paths[0], paths[1:])
}

func (g *Guard) workingProject(root string) project {
	p, ok := g.projects[root]
	if !ok {
		p = readProject(readFile, filepath.Join(root, PolicyFileName), g.projectOpenCodeFiles(root))
		g.projects[root] = p
	}
	return p
}

// projectOf finds r's policy even on a branch, old commit or linked worktree that lacks the file.
func (g *Guard) projectOf(r *repo.Repo) project {
	key := r.GitDir + "\x00"
	if p, ok := g.projects[key]; ok {
		return p
	}
	p := g.workingProject(r.Root)
	for _, elsewhere := range []func(*repo.Repo) project{g.mainProject, committedProject, rememberedProject} {
		if p.hasFile || p.binds() {
			break
		}
		if other := elsewhere(r); other.binds() {
			p = other
		}
	}
	g.projects[key] = p
	return p
}

// startProject is the policy of the starting directory: that of the nearest checkout around it that has one.
func (g *Guard) startProject() project {
	r, err := g.startRepo()
	if err != nil {
		return g.workingProject(g.startRoot())
	}
	own := g.projectOf(r)
	for p := own; ; p = g.projectOf(r) {
		if p.hasFile || p.binds() {
			return p
		}
		outside := filepath.Dir(r.Root)
		if outside == r.Root {
			return own
		}
		if r, err = g.repos.Find(outside); err != nil {
			return own
		}
	}
}

func (g *Guard) mainProject(r *repo.Repo) project { return g.workingProject(r.Main().Root) }

// commits spares a long-lived process from asking git about one commit twice.
var commits disk.Memo[project]

func committedProject(r *repo.Repo) project {
	head, _ := r.Head()
	for _, branch := range []string{r.RemoteDefault(), "main", "master"} {
		if branch == head.Branch && branch != "" {
			return project{}
		}
		for _, prefix := range []string{repo.Heads, repo.Remotes + "origin/"} {
			if id, _ := r.Resolve(prefix + branch); id != "" {
				return projectAt(r, id, branch+":")
			}
		}
	}
	return project{}
}

func projectAt(r *repo.Repo, commit, label string) project {
	var failure error
	p := commits.Parse(r.CommonDir+label, []byte(commit), func() project {
		var files map[string][]byte
		files, failure = r.Committed(commit, rootFiles)
		return readRoot(func(path string) ([]byte, error) {
			if content, ok := files[filepath.ToSlash(path[len(label):])]; ok {
				return content, nil
			}
			return nil, fs.ErrNotExist
		}, label)
	})
	if failure != nil {
		commits.Forget(r.CommonDir + label)
	}
	return p
}

// UseCommittedPolicy makes the project's policy in a commit, if it holds one, count instead of the work tree's.
// A hook needs this when git has already rewritten the files.
func (c *Checkout) UseCommittedPolicy(commit string) {
	if p := projectAt(c.repo, commit, "HEAD:"); p.binds() {
		c.guard.projects[c.GitDir+"\x00"] = p
	}
}

func rememberedDir(r *repo.Repo) string { return filepath.Join(r.CommonDir, productDir, "policy") }

func rememberedProject(r *repo.Repo) project {
	return readRoot(readFile, rememberedDir(r)+string(filepath.Separator))
}

// RememberPolicy keeps a copy of the project's valid policy in the git directory, for branches that lack the file.
// It does nothing in a repository where the guard is not installed, or that another user owns.
func (g *Guard) RememberPolicy() error {
	r, err := g.startRepo()
	if err != nil {
		return nil
	}
	working, dir := g.workingProject(r.Root), rememberedDir(r)
	if len(working.contents) == 0 || !disk.OwnedByUs(filepath.Dir(dir)) {
		return nil
	}
	var failures []error
	for _, name := range rootFiles {
		content, wanted := working.contents[filepath.Join(r.Root, name)]
		path := filepath.Join(dir, name)
		if old, err := readFile(path); wanted && !bytes.Equal(old, content) {
			failures = append(failures, disk.Replace(path, content))
		} else if !wanted && err == nil {
			failures = append(failures, os.Remove(path))
		}
	}
	return errors.Join(failures...)
}
