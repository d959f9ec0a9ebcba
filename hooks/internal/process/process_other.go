//go:build !linux && !darwin

package process

func find(int) (Process, bool) { return Process{}, false }

func environment(int) []string { return nil }
