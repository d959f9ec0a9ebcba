//go:build unix

package plan

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// handOver gives what root has written to its earlier owner, or else to the owner of its directory.
func handOver(path string, like fs.FileInfo) (err error) {
	if os.Geteuid() != 0 {
		return nil
	}
	if like == nil {
		like, err = os.Stat(filepath.Dir(path))
	}
	if err != nil {
		return err
	}
	owner := like.Sys().(*syscall.Stat_t)
	return os.Lchown(path, int(owner.Uid), int(owner.Gid))
}
