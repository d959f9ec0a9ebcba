//go:build !unix

package safety

import "io/fs"

// hasOneName cannot tell here, so no existing file counts as safe to edit.
func hasOneName(fs.FileInfo) bool { return false }
