//go:build !unix

package plan

import (
	"io/fs"
)

// handOver has nothing to do where files inherit their directory's access rights.
func handOver(string, fs.FileInfo) error { return nil }
