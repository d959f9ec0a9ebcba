// Package process tells which processes started this one. It knows Linux and
// macOS; elsewhere a process has no known ancestors.
package process

import (
	"iter"
	"os"
	"strconv"
	"strings"
)

// maxDepth ends a walk that the reuse of a process id has turned into a loop.
const maxDepth = 128

// Process is one running program.
type Process struct {
	ID int
	// Started tells this process from any other that has had the same ID.
	Started string
	// Args is empty when the system does not show them.
	Args []string

	parent int
}

// Ancestors yields this process's parent, then that one's parent, and so on.
func Ancestors() iter.Seq[Process] {
	return func(yield func(Process) bool) {
		id := os.Getppid()
		for range maxDepth {
			p, ok := find(id)
			if !ok || !yield(p) {
				return
			}
			id = p.parent
		}
	}
}

// Env returns the environment that p started with, or nothing when p is another user's.
func (p Process) Env() []string { return environment(p.ID) }

// Dir returns p's working directory, or nothing where the system does not show it.
func (p Process) Dir() string {
	dir, _ := os.Readlink("/proc/" + strconv.Itoa(p.ID) + "/cwd")
	return dir
}

// splitStrings splits a run of NUL-terminated strings.
func splitStrings(run []byte) []string {
	if len(run) == 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(run), "\x00"), "\x00")
}
