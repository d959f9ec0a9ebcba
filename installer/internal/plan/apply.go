package plan

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// tempFormat holds the writer's process id, so that what a killed process left can be told from work in progress.
const tempFormat = ".branch-guard-%d-%d.tmp"

// Apply makes the changes. It writes every new file under a temporary name before
// it renames the first, and puts the old state back when a step fails or ctx ends.
func (p *Plan) Apply(ctx context.Context) error {
	if p.err != nil {
		return p.err
	}
	var t transaction
	err := t.run(ctx, p.Changes())
	if err != nil {
		if failed := t.rollBack(); failed != nil {
			err = fmt.Errorf("%w; some files could not be put back: %w", err, failed)
		} else {
			err = fmt.Errorf("%w; nothing was changed", err)
		}
	}
	for _, temp := range t.temps {
		_ = os.Remove(temp) // Most have been renamed.
	}
	if err != nil {
		removeEmpty(t.dirs)
		return err
	}
	removeEmpty(p.prunes)
	return nil
}

// removeEmpty removes the directories that hold nothing, innermost first.
func removeEmpty(dirs []string) {
	slices.Sort(dirs)
	for _, dir := range slices.Backward(dirs) {
		if info, err := os.Lstat(dir); err == nil && info.IsDir() {
			_ = os.Remove(dir)
		}
	}
}

type transaction struct {
	temps, dirs []string
	undo        []func() error
}

func (t *transaction) run(ctx context.Context, changes []Change) error {
	staged := map[string]string{}
	stage := func(change Change) (err error) {
		staged[change.Path], err = t.stage(change.Path, change.After)
		return err
	}
	commit := func(change Change) error { return t.commit(change, staged[change.Path]) }
	for _, step := range []func(Change) error{stage, commit} {
		for _, change := range changes {
			if ctx.Err() != nil {
				return errors.New("interrupted")
			}
			if err := step(change); err != nil {
				return fmt.Errorf("cannot write %s: %w", change.Path, cause(err))
			}
		}
	}
	return nil
}

// cause drops the temporary name from an error.
func cause(err error) error {
	if inner := errors.Unwrap(err); inner != nil {
		return inner
	}
	return err
}

func (t *transaction) makeParents(path string) error {
	for _, dir := range MissingParents(path) {
		if err := os.Mkdir(dir, Executable); errors.Is(err, fs.ErrExist) {
			continue
		} else if err != nil {
			return err
		}
		t.dirs = append(t.dirs, dir)
		if err := handOver(dir, nil); err != nil {
			return err
		}
	}
	return nil
}

// stage writes file under a temporary name beside path. For a nil file it only finds the name.
func (t *transaction) stage(path string, file *File) (string, error) {
	if err := t.makeParents(path); err != nil {
		return "", err
	}
	dir := filepath.Dir(path)
	sweep(dir)
	temp := filepath.Join(dir, fmt.Sprintf(tempFormat, os.Getpid(), len(t.temps)))
	t.temps = append(t.temps, temp)
	if file == nil {
		return temp, nil
	}
	if err := create(temp, file); err != nil {
		return "", err
	}
	return temp, handOver(temp, file.owner)
}

func create(path string, file *File) error {
	if file.Link != "" {
		return os.Symlink(file.Link, path)
	}
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if _, err = out.Write(file.Content); err == nil {
		err = errors.Join(out.Chmod(file.Mode), out.Sync())
	}
	if closeErr := out.Close(); err == nil {
		err = closeErr
	}
	return err
}

// sweep removes the temporary files of processes that were killed.
func sweep(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		var pid, serial int
		if _, err := fmt.Sscanf(entry.Name(), tempFormat, &pid, &serial); err == nil && !running(pid) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

func (t *transaction) commit(change Change, temp string) error {
	switch now, err := load(change.Path); {
	case err != nil || now.Equal(change.After):
		return err
	case !now.Equal(change.Before):
		return errors.New("another program has just changed it")
	}
	if change.After == nil {
		return t.rename(change.Path, temp, func() error { return os.Rename(temp, change.Path) })
	}
	return t.rename(temp, change.Path, func() error { return t.restore(change) })
}

func (t *transaction) rename(from, to string, undo func() error) error {
	err := os.Rename(from, to)
	if err == nil {
		t.undo = append(t.undo, undo)
	}
	return err
}

func (t *transaction) restore(change Change) error {
	if change.Before == nil {
		return os.Remove(change.Path)
	}
	temp, err := t.stage(change.Path, change.Before)
	if err != nil {
		return err
	}
	return os.Rename(temp, change.Path)
}

func (t *transaction) rollBack() error {
	var failures []error
	for _, undo := range slices.Backward(t.undo) {
		failures = append(failures, undo())
	}
	return errors.Join(failures...)
}
