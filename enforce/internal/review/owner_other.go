//go:build !unix

package review

import "io/fs"

// checkOwnership accepts every file where there are no Unix owners and modes to read.
func checkOwnership(fs.FileInfo) error { return nil }
