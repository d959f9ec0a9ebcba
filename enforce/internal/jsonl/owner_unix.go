//go:build unix

package jsonl

import (
	"os"
	"path/filepath"
	"syscall"
)

// inheritOwner gives what root has created to the owner of its directory,
// so that one command under sudo does not lock a user out of their own log.
func inheritOwner(path string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	var parent syscall.Stat_t
	if err := syscall.Stat(filepath.Dir(path), &parent); err != nil || parent.Uid == 0 {
		return err
	}
	return os.Lchown(path, int(parent.Uid), int(parent.Gid))
}
