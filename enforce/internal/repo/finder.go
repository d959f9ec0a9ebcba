package repo

import (
	"path/filepath"
	"slices"

	"github.com/branch-guard/branch-guard/enforce/internal/disk"
)

// Finder finds each repository once, so that one judgement reads nothing twice.
type Finder struct {
	disk.Resolver
	getenv     Getenv
	at, around map[string]found
	byGitDir   map[string]*Repo
	configs    map[configKey]loadResult
}

type found struct {
	repo *Repo
	err  error
}

type loadResult struct {
	Loaded
	err error
}

// configKey is everything that decides which files a git process reads.
type configKey struct {
	gitDir string
	env    [5]string
}

// NewFinder returns a Finder that runs git, where it must, with the given environment.
func NewFinder(getenv Getenv) *Finder {
	return &Finder{
		getenv: getenv, Resolver: disk.Resolver{},
		at: map[string]found{}, around: map[string]found{}, byGitDir: map[string]*Repo{}, configs: map[configKey]loadResult{},
	}
}

// At returns the repository whose work tree or git directory is exactly the real path dir.
func (f *Finder) At(dir string) (*Repo, error) {
	return f.findOnce(f.at, dir, func() (*Repo, error) { return at(dir, f.getenv) })
}

// Find returns the repository that git would use in dir, which need not exist yet. It ignores GIT_DIR.
func (f *Finder) Find(dir string) (*Repo, error) {
	dir = f.Real(dir)
	return f.findOnce(f.around, dir, func() (*Repo, error) {
		r, err := f.At(dir)
		if IsNotFound(err) && dir != filepath.Dir(dir) {
			return f.Find(filepath.Dir(dir))
		}
		return r, err
	})
}

// Open returns the repository that GIT_DIR names. workTree counts only when the git directory does not tell its own.
func (f *Finder) Open(gitDir, workTree string) (*Repo, error) {
	return f.findOnce(f.at, gitDir+"\x00"+workTree, func() (*Repo, error) { return open(gitDir, workTree, f.getenv) })
}

// Reopen returns the repository that has gitDir, which is the one found before if there was one, or nil.
func (f *Finder) Reopen(gitDir string) *Repo {
	r, known := f.byGitDir[gitDir]
	if !known && gitDir != "" {
		r, _ = f.Open(gitDir, "")
	}
	return r
}

func (f *Finder) findOnce(known map[string]found, key string, find func() (*Repo, error)) (*Repo, error) {
	result, ok := known[key]
	if !ok {
		result.repo, result.err = find()
		known[key] = result
		if r := result.repo; r != nil && f.byGitDir[r.GitDir] == nil {
			f.byGitDir[r.GitDir] = r
		}
	}
	return result.repo, result.err
}

// Loaded is settings and the files that were looked at for them.
type Loaded struct {
	Settings Config
	Paths    []string
}

// Config returns what a git process with the given environment reads from files. r is nil outside a repository.
func (f *Finder) Config(r *Repo, getenv Getenv) (Loaded, error) {
	var key configKey
	if r != nil {
		key.gitDir = r.GitDir
	}
	for i, name := range [len(key.env)]string{"HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"} {
		key.env[i] = getenv(name)
	}
	result, ok := f.configs[key]
	if !ok {
		l := loader{repo: r, getenv: getenv, host: f.getenv}
		settings, err := l.files()
		result = loadResult{Loaded{slices.Clip(settings), slices.Clip(l.seen)}, err}
		f.configs[key] = result
	}
	return result.Loaded, result.err
}

// Include returns settings that come from no file, with the files that they include in place.
func (f *Finder) Include(r *Repo, getenv Getenv, settings Config) (Loaded, error) {
	l := loader{repo: r, getenv: getenv, host: f.getenv}
	settings, err := l.include(settings, "")
	return Loaded{settings, l.seen}, err
}
