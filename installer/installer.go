// Package installer wires the git hooks and the OpenCode plugin into a
// repository, takes them out again, and checks that they work. It plans every
// change first, and then makes all of them or none.
package installer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/branch-guard/branch-guard/enforce"
	"github.com/branch-guard/branch-guard/installer/internal/setup"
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

func newJob(ctx context.Context, o Options) (*setup.Job, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	self, _ := os.Executable() // Without it, copying the program fails and says so.
	return setup.New(ctx, setup.Options{
		Dir: o.Dir, Env: o.Env, Binary: cmp.Or(o.Binary, self), Only: string(o.Only), Global: o.Global, DryRun: o.DryRun,
		NoReferenceTransaction: o.NoReferenceTransaction, MigrateReview: o.MigrateReview,
	})
}

// Install wires the front ends, and writes a starter policy if no source holds one. Running it
// again mends what is broken and changes nothing else. It returns a summary for the user.
// An error comes with a summary when a part cannot work but the rest was installed.
func Install(ctx context.Context, options Options) (summary string, err error) {
	j, err := newJob(ctx, options)
	if err != nil {
		return "", err
	}
	if err := j.PlanBinary(); err != nil {
		return "", err
	}
	planPolicy(j)
	protects := ""
	for _, part := range partsOf(j) {
		text, err := part.Plan(j)
		if err != nil {
			return "", err
		}
		protects = text + protects
		j.SetInstalled(part.Name, true)
	}
	j.SaveRecord()
	if err := apply(j); err != nil {
		return "", err
	}
	if !j.DryRun && !j.Global {
		prove(j)
	}
	summary = changeList(j, "Already installed: nothing to change.") + protection(j, protects) + noteList(j)
	if len(j.Problems) > 0 {
		return summary, errors.New("the guard is not complete:\n" + strings.Join(j.Problems, "\n"))
	}
	return summary, nil
}

func prove(j *setup.Job) {
	if err := j.GuardIn(j.Dir).RememberPolicy(); err != nil {
		j.Note("The policy could not be copied for branches that lack it: %s", err)
	}
	for _, part := range partsOf(j) {
		if part.Prove != nil {
			part.Prove(j)
		}
	}
}

// Uninstall takes back what Install did, and returns a summary for the user. It keeps the
// policy, what the user has changed since, and the binary, which other repositories share.
func Uninstall(ctx context.Context, options Options) (summary string, err error) {
	j, err := newJob(ctx, options)
	if err != nil {
		return "", err
	}
	for _, part := range partsOf(j) {
		if err := part.Remove(j); err != nil {
			return "", err
		}
		j.SetInstalled(part.Name, false)
	}
	j.SaveRecord()
	if !j.Record.Hooks && !j.Record.Plugin {
		removeState(j)
	}
	if err := apply(j); err != nil {
		return "", err
	}
	return changeList(j, "Not installed: nothing to change.") + noteList(j), nil
}

// Doctor runs the hooks and the plugin's server as they are registered, in every worktree, and checks the
// policy. It changes nothing, and runs no hook of the user's. The report says how to mend each fault, and
// the error counts them. Outside a repository it examines the global install.
func Doctor(ctx context.Context, options Options) (report string, err error) {
	j, err := newJob(ctx, options)
	if errors.Is(err, enforce.ErrNoRepository) && options.Only != Git {
		options.Global = true
		j, err = newJob(ctx, options)
	}
	if err != nil {
		return "", err
	}
	d := &setup.Doctor{Job: j}
	if j.Damage != nil {
		d.Fault("install", setup.Printable("%s is damaged: %s", j.Short(j.RecordPath()), j.Damage), d.Reinstall())
	}
	for range d.Each() {
		checkPolicy(d)
	}
	for _, part := range partsOf(j) {
		part.Check(d)
	}
	if err := errors.Join(j.Files.Err(), ctx.Err()); err != nil {
		return "", err
	}
	return d.Report()
}

// apply holds git's own lock on its configuration, so that no concurrent `git config` is lost.
func apply(j *setup.Job) error {
	if j.DryRun || j.Files.Err() != nil {
		return j.Files.Err()
	}
	for _, change := range j.Files.Changes() {
		if j.Global || change.Path != filepath.Join(j.Base, "config") {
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
	return j.Files.Apply(j.Ctx)
}

// removeState removes the record, and what the hooks and the engine have left beside it.
func removeState(j *setup.Job) {
	j.Files.Put(j.RecordPath(), nil)
	if setup.Exists(j.InstalledBinary()) && len(j.Files.Changes()) > 0 {
		j.Note("Kept: the policy, and %s, which other repositories may use.", j.Short(j.InstalledBinary()))
	}
	if j.Global {
		return
	}
	j.Files.Put(schemaPath(j), nil)
	j.Files.Put(filepath.Join(j.State, "pass"), nil)
	j.Files.Prune(j.State)
	remembered := filepath.Join(j.State, "policy")
	for _, source := range j.Guard.Sources() {
		if below, err := filepath.Rel(remembered, source.Path); err == nil && filepath.IsLocal(below) {
			j.Note("%s may be the only copy of the policy, so it stays.", j.Short(source.Path))
			return
		}
	}
	_ = filepath.WalkDir(remembered, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			j.Files.Prune(path)
		} else if err == nil {
			j.Files.Put(path, nil)
		}
		return nil
	})
}
