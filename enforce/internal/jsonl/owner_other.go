//go:build !unix

package jsonl

// inheritOwner has nothing to do where files inherit their directory's access rights.
func inheritOwner(string) error { return nil }
