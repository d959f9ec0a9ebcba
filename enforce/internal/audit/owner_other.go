//go:build !unix

package audit

// inheritOwner has nothing to do where files inherit their directory's access rights.
func inheritOwner(string) error { return nil }
