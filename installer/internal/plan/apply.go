package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	var forward, back transaction
	err := forward.run(ctx, p.Changes())
	if err == nil {
		removeEmpty(p.prunes)
		return nil
	}
	slices.Reverse(forward.undo)
	failed := back.run(context.Background(), forward.undo)
	removeEmpty(forward.dirs)
	if failed != nil {
		return fmt.Errorf("%w; some files could not be put back: %w", err, failed)
	}
	return fmt.Errorf("%w; nothing was changed", err)
}

// transaction is one attempt at a list of changes.
type transaction struct {
	// temps holds each path's temporary name, and dirs the directories that were made for them.
	temps map[string]string
	dirs  []string
	undo  []Change
}

func (t *transaction) run(ctx context.Context, changes []Change) error {
	t.temps = map[string]string{}
	defer func() {
		for _, temp := range t.temps {
			_ = os.Remove(temp) // Most have been renamed.
		}
	}()
	for _, step := range []func(Change) error{t.stage, t.commit} {
		for _, change := range changes {
			if ctx.Err() != nil {
				return errors.New("interrupted")
			}
			if err := step(change); err != nil {
				// Unwrapping drops the temporary name.
				return fmt.Errorf("cannot write %s: %w", change.Path, cmp.Or(errors.Unwrap(err), err))
			}
		}
	}
	return nil
}

// stage writes the new file under a temporary name beside its own.
func (t *transaction) stage(change Change) error {
	sweep(filepath.Dir(change.Path))
	if change.After == nil {
		return nil
	}
	for _, dir := range MissingParents(change.Path) {
		t.dirs = append(t.dirs, dir)
		if err := cmp.Or(os.MkdirAll(dir, Executable), handOver(dir, nil)); err != nil {
			return err
		}
	}
	temp := filepath.Join(filepath.Dir(change.Path), fmt.Sprintf(tempFormat, os.Getpid(), len(t.temps)))
	t.temps[change.Path] = temp
	return cmp.Or(create(temp, change.After), handOver(temp, change.After.info))
}

func (t *transaction) commit(change Change) error {
	now, err := load(change.Path)
	switch {
	case err != nil || now.Equal(change.After):
		return err
	case !now.Equal(change.Before):
		return errors.New("another program has just changed it")
	case change.After == nil:
		err = os.Remove(change.Path)
	default:
		err = os.Rename(t.temps[change.Path], change.Path)
	}
	if err == nil {
		t.undo = append(t.undo, Change{change.Path, change.After, change.Before})
	}
	return err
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

func create(path string, file *File) error {
	if file.Link != "" {
		return os.Symlink(file.Link, path)
	}
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = out.Write(file.Content)
	return cmp.Or(err, out.Chmod(file.Mode), out.Sync(), out.Close())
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
