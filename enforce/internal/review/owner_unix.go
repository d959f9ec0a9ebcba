//go:build unix

package review

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

func checkOwnership(info fs.FileInfo) error {
	switch stat, ok := info.Sys().(*syscall.Stat_t); {
	case !ok || int(stat.Uid) != os.Geteuid():
		return errors.New("the file belongs to another user; make it yours with chown")
	case info.Mode().Perm()&0o022 != 0:
		return errors.New("others may write to the file; run chmod go-w on it")
	case stat.Nlink != 1:
		return errors.New("the file has another hard link; replace it with a copy")
	}
	return nil
}
