//go:build !unix

package plan

import (
	"io/fs"
	"os"
)

// handOver has nothing to do where files inherit their directory's access rights.
func handOver(string, fs.FileInfo) error { return nil }

func running(pid int) bool {
	process, err := os.FindProcess(pid)
	return err == nil && process.Release() == nil
}
