//go:build unix

package plan

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

type owner struct{ user, group int }

func ownerOf(info fs.FileInfo) *owner {
	stat := info.Sys().(*syscall.Stat_t)
	return &owner{int(stat.Uid), int(stat.Gid)}
}

// handOver gives what root has written to its earlier owner, or else to the owner of its directory.
func handOver(path string, to *owner) error {
	if os.Geteuid() != 0 {
		return nil
	}
	if to == nil {
		parent, err := os.Stat(filepath.Dir(path))
		if err != nil {
			return err
		}
		to = ownerOf(parent)
	}
	return os.Lchown(path, to.user, to.group)
}

func running(pid int) bool { return !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) }
