//go:build !unix

package plan

import (
	"io/fs"
	"os"
)

// owner is empty where files inherit their directory's access rights.
type owner struct{}

func ownerOf(fs.FileInfo) *owner { return nil }

func handOver(string, *owner) error { return nil }

func running(pid int) bool {
	process, err := os.FindProcess(pid)
	return err == nil && process.Release() == nil
}
