package installer

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"github.com/branch-guard/branch-guard/enforce"
	"github.com/branch-guard/branch-guard/installer/internal/plan"
)

const product = "branch-guard"

// job is one run of install, uninstall or doctor.
type job struct {
	Options
	ctx   context.Context
	guard *enforce.Guard
	// checkout is nil in a global job. worktrees leaves out a bare repository itself.
	checkout  *enforce.Checkout
	worktrees []*enforce.Checkout
	// base is the common git directory, or the data directory in a global job. state holds our own files.
	base, state string

	files  plan.Plan
	record record
	// damage says why an existing record could not be read.
	damage error
	// tracked holds the paths of OpenCode's files that are in git.
	tracked map[string]bool
	// releases holds what each program has said to --version.
	releases map[string][]int
	// pluginFrom says where OpenCode gets the plugin, when that makes our copy unnecessary.
	pluginFrom string

	notes, problems []string
}

func newJob(ctx context.Context, options Options) (*job, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	j := &job{Options: options, ctx: ctx, tracked: map[string]bool{}, releases: map[string][]int{}}
	j.Env = usersEnvironment(options.Env)
	j.guard = j.guardIn(j.Dir)
	if j.guard.DataDir() == "" || j.guard.UserPolicyFile() == "" {
		return nil, errors.New("HOME is not set to an absolute path")
	}
	if j.Global {
		j.base, j.state = j.guard.DataDir(), j.guard.DataDir()
		return j, j.loadRecord()
	}
	checkout, err := j.guard.Checkout()
	if errors.Is(err, enforce.ErrNoRepository) {
		return nil, fmt.Errorf("%s: %w; name one with -C DIR, or use --global", enforce.Printable(j.Dir), err)
	} else if err != nil {
		return nil, err
	}
	j.checkout, j.base, j.state = checkout, checkout.CommonDir, filepath.Join(checkout.CommonDir, product)
	for _, worktree := range append([]*enforce.Checkout{checkout}, checkout.Worktrees()...) {
		seen := slices.ContainsFunc(j.worktrees, func(other *enforce.Checkout) bool { return other.GitDir == worktree.GitDir })
		if !seen && worktree.Root != worktree.GitDir {
			j.worktrees = append(j.worktrees, worktree)
		}
	}
	return j, j.loadRecord()
}

// usersEnvironment drops what would tie git to one worktree, and under sudo finds the invoking user's home.
func usersEnvironment(env []string) []string {
	env = slices.DeleteFunc(slices.Clone(env), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE"}, name)
	})
	if id := lookupEnv(env, "SUDO_UID"); id != "" && os.Geteuid() == 0 {
		root, rootErr := user.LookupId("0")
		invoker, err := user.LookupId(id)
		if err == nil && rootErr == nil && lookupEnv(env, "HOME") == root.HomeDir {
			env = append(env, "HOME="+invoker.HomeDir)
		}
	}
	return env
}

// lookupEnv ignores case, since Windows spells PATH as it likes.
func lookupEnv(env []string, name string) string {
	for _, pair := range slices.Backward(env) {
		if key, value, _ := strings.Cut(pair, "="); strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}

func (j *job) guardIn(dir string) *enforce.Guard {
	return enforce.New(enforce.Options{Dir: dir, Env: j.Env})
}

// guardOf sees the worktree that the job started in from Dir, since subdirectories can configure OpenCode too.
func (j *job) guardOf(worktree *enforce.Checkout) *enforce.Guard {
	if worktree == nil || worktree == j.checkout {
		return j.guard
	}
	return j.guardIn(worktree.Root)
}

// places returns where git runs hooks: each worktree, or a bare repository that has none.
func (j *job) places() []*enforce.Checkout {
	if len(j.worktrees) == 0 {
		return []*enforce.Checkout{j.checkout}
	}
	return j.worktrees
}

// note adds a paragraph to the summary.
func (j *job) note(format string, args ...any) { j.notes = addText(j.notes, format, args) }

// problem says why a part cannot work, and makes Install fail once the rest is in place.
func (j *job) problem(format string, args ...any) { j.problems = addText(j.problems, format, args) }

func addText(list []string, format string, args []any) []string {
	if text := printable(format, args...); !slices.Contains(list, text) {
		return append(list, text)
	}
	return list
}

// printable is Sprintf for a terminal: paths and errors cannot bring control characters along.
func printable(format string, args ...any) string {
	texts := make([]any, len(args))
	for i, arg := range args {
		texts[i] = enforce.Printable(fmt.Sprint(arg))
	}
	return fmt.Sprintf(format, texts...)
}

// short returns a path as the user would write it in the checkout.
func (j *job) short(path string) string {
	if j.checkout != nil {
		if below, err := filepath.Rel(j.checkout.Root, path); err == nil && filepath.IsLocal(below) {
			return below
		}
	}
	if below, err := filepath.Rel(lookupEnv(j.Env, "HOME"), path); err == nil && filepath.IsLocal(below) {
		return filepath.Join("~", below)
	}
	return path
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// resolveHome is resolve for a path that may start with ~.
func (j *job) resolveHome(dir, path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(lookupEnv(j.Env, "HOME"), rest)
	}
	return resolve(dir, path)
}
