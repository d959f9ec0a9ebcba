//go:build unix

package safety

import (
	"io/fs"
	"syscall"
)

func hasOneName(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && stat.Nlink == 1
}
