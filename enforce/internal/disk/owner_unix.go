//go:build unix

package disk

import (
	"os"
	"syscall"
)

// OwnedByUs reports whether path exists and belongs to this process's user, which it does not under sudo.
func OwnedByUs(path string) bool {
	var info syscall.Stat_t
	return syscall.Stat(path, &info) == nil && int(info.Uid) == os.Geteuid()
}
