package plan

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const lockPatience = 2 * time.Minute

// Lock waits until no other run works in dir. It locks the directory itself, so nothing is left behind, even by a
// process that is killed. Where that cannot be done, as on Windows and NFS, a file in it stands in.
func Lock(ctx context.Context, dir string) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	for _, lock := range []*flock.Flock{flock.New(dir, flock.SetFlag(os.O_RDONLY)), flock.New(filepath.Join(dir, ".branch-guard.lock"))} {
		locked, err := lock.TryLock()
		if err == nil && !locked {
			locked, err = lock.TryLockContext(ctx, 20*time.Millisecond)
		}
		if locked {
			return func() { _ = lock.Unlock() }, nil
		}
		if ctx.Err() != nil {
			return nil, fmt.Errorf("gave up waiting for another install or uninstall in %s: %w", dir, err)
		}
	}
	// A directory that is missing or closed to us has no files that another run could be changing.
	return func() {}, nil
}
