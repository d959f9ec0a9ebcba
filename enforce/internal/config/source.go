// Package config reads policy sources: our own files, and our entry in a host's settings.
package config

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/branch-guard/branch-guard/enforce/internal/disk"
	"github.com/branch-guard/branch-guard/enforce/internal/policy"
	"github.com/branch-guard/branch-guard/enforce/internal/strictjson"
)

// MaxSize is the largest file that is read as a source.
const MaxSize = 1 << 20

// Source is one file's settings.
type Source struct {
	Path string
	// User marks the user's own files, as opposed to a project's.
	User bool
	// Policy is nil when the source has none of default, branches and repos, or is invalid.
	Policy *policy.Policy
	// Err is the first fault, with its file and line.
	Err error
	// AgentsOnly lets people past this source in the git hooks.
	AgentsOnly bool
	// AskDenies turns every ask into a denial.
	AskDenies bool
	// Review is the review block as it is written, from ReviewLine on, or nil. It is validated elsewhere.
	Review     []byte
	ReviewLine int
}

// Binds reports whether the source has a say on git operations.
func (s Source) Binds() bool { return s.Policy != nil || s.Err != nil }

var ownFiles disk.Memo[Source]

// Parse reads one of our own files.
func Parse(path string, content []byte) Source {
	return ownFiles.Parse(path, content, func() Source {
		root, fault := strictjson.Parse(content)
		if fault != nil {
			return Source{Path: path, Err: fault.In(path)}
		}
		return decodeSource(path, root, false)
	})
}

// Unreadable is the source for a file that exists but could not be read.
func Unreadable(path string, err error) Source {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if errors.Is(err, disk.ErrTooLarge) {
		err = fmt.Errorf("%w: the limit is 1 MiB", err)
	}
	return Source{Path: path, Err: fmt.Errorf("%s: %w", path, err)}
}
