//go:build !unix

package disk

// OwnedByUs reports whether path exists; this system has no sudo to tell apart.
func OwnedByUs(path string) bool { return Exists(path) }
