// Package installer wires the git hooks and the OpenCode plugin into a
// repository, takes them out again, and checks that they work. It plans every
// change first, and then makes all of them or none.
package installer

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Part names one of the guard's two front ends.
type Part string

// The parts that Options.Only can name. The zero Part means both.
const (
	Git      Part = "git"
	OpenCode Part = "opencode"
)

// Options says what to work on.
type Options struct {
	// Dir is an absolute directory in the repository.
	Dir string
	// Env is the user's environment, as NAME=value. HOME, XDG_* and PATH come from here.
	Env []string
	// Binary is the absolute path of the branch-guard to install. Empty means the running program.
	Binary string
	// Only limits Install and Uninstall to one front end.
	Only Part
	// Global works on the user's plugin and policy, which apply in every directory, instead of on a repository.
	Global bool
	// DryRun reports the changes without making them.
	DryRun bool
	// NoReferenceTransaction leaves out the hook that git starts for every change of a ref.
	NoReferenceTransaction bool
	// MigrateReview replaces the entries of the reviewer and Auto Mode plugins with a review block. It needs Global.
	MigrateReview bool
}

// ErrOptions marks Options that are invalid or contradict each other.
var ErrOptions = errors.New("invalid options")

func (o Options) check() error {
	switch {
	case o.Only != "" && o.Only != Git && o.Only != OpenCode:
		return fmt.Errorf("%w: --only takes git or opencode, not %q", ErrOptions, o.Only)
	case o.Global && o.Only == Git:
		return fmt.Errorf("%w: git hooks are installed for each repository, not with --global", ErrOptions)
	case o.MigrateReview && !o.Global:
		return fmt.Errorf("%w: --migrate-review needs --global, so that review goes on in every project", ErrOptions)
	}
	return nil
}

func (o Options) covers(part Part) bool { return o.Only == "" || o.Only == part }

// Install wires the front ends, and writes a starter policy if no source holds one. Running it
// again mends what is broken and changes nothing else. It returns a summary for the user.
// An error comes with a summary when a part cannot work but the rest was installed.
func Install(ctx context.Context, options Options) (summary string, err error) {
	j, err := newJob(ctx, options)
	if err != nil {
		return "", err
	}
	if err := j.planInstall(); err != nil {
		return "", err
	}
	if err := j.apply(); err != nil {
		return "", err
	}
	if !j.DryRun && !j.Global {
		if err := j.guardIn(j.Dir).RememberPolicy(); err != nil {
			j.note("The policy could not be copied for branches that lack it: %s", err)
		}
	}
	if !j.DryRun && !j.Global && j.covers(Git) {
		j.proveHooks()
	}
	summary = j.changeList("Already installed: nothing to change.") + j.protection() + j.noteList()
	if len(j.problems) > 0 {
		return summary, errors.New("the guard is not complete:\n" + strings.Join(j.problems, "\n"))
	}
	return summary, nil
}

func (j *job) planInstall() error {
	if err := j.planBinary(); err != nil {
		return err
	}
	j.planPolicy()
	if j.covers(Git) && !j.Global {
		if err := j.planHooks(); err != nil {
			return err
		}
	}
	if j.covers(OpenCode) {
		if err := j.planPlugin(); err != nil {
			return err
		}
	}
	j.saveRecord()
	return nil
}

// Uninstall takes back what Install did, and returns a summary for the user. It keeps the
// policy, what the user has changed since, and the binary, which other repositories share.
func Uninstall(ctx context.Context, options Options) (summary string, err error) {
	j, err := newJob(ctx, options)
	if err != nil {
		return "", err
	}
	if j.covers(Git) && !j.Global {
		j.removeHooks()
	}
	if j.covers(OpenCode) {
		if err := j.removePlugin(); err != nil {
			return "", err
		}
	}
	j.saveRecord()
	if !j.record.Hooks && !j.record.Plugin {
		j.removeState()
	}
	if err := j.apply(); err != nil {
		return "", err
	}
	return j.changeList("Not installed: nothing to change.") + j.noteList(), nil
}

// apply holds git's own lock on its configuration, so that no concurrent `git config` is lost.
func (j *job) apply() error {
	if j.DryRun || j.files.Err() != nil {
		return j.files.Err()
	}
	for _, change := range j.files.Changes() {
		if j.Global || change.Path != filepath.Join(j.base, "config") {
			continue
		}
		lock, err := os.OpenFile(change.Path+".lock", os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
		if errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("%s.lock exists: remove it if no git is running; nothing was changed", change.Path)
		} else if err != nil {
			return fmt.Errorf("cannot lock git's configuration: %w; nothing was changed", err)
		}
		_ = lock.Close()
		defer os.Remove(lock.Name())
	}
	return j.files.Apply(j.ctx)
}
