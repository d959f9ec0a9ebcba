// Package config reads policy sources: our own files, and our entry in OpenCode's configuration.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"

	"github.com/branch-guard/branch-guard/enforce/internal/disk"
	"github.com/branch-guard/branch-guard/enforce/internal/policy"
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
	// Review is the review block as standard JSON, or nil. It is validated elsewhere.
	Review     []byte
	ReviewLine int
}

// Binds reports whether the source has a say on git operations.
func (s Source) Binds() bool { return s.Policy != nil || s.Err != nil }

var ownFiles disk.Memo[Source]

// Parse reads one of our own files.
func Parse(path string, content []byte) Source {
	return ownFiles.Parse(path, content, func() Source {
		doc, err := parseDocument(path, content)
		if err != nil {
			return Source{Path: path, Err: err}
		}
		return doc.source(&doc.root, false)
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

type document struct {
	path    string
	content []byte
	root    hujson.Value
}

func parseDocument(path string, content []byte) (*document, error) {
	// For hujson only a line feed ends a // comment, the last one too.
	content = []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(string(content), "\uFEFF")) + "\n")
	if hujson.Extra(content).IsValid() {
		content = append(content, "{}"...)
	}
	root, err := hujson.Parse(content)
	if err == nil {
		return &document{path, content, root}, nil
	}
	var line, column int
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &line, &column)
	cause := strings.TrimPrefix(err.Error(), fmt.Sprintf("hujson: line %d, column %d: ", line, column))
	if !utf8.Valid(content) {
		cause = "the file is not UTF-8 text; save it as UTF-8"
	}
	return nil, fmt.Errorf("%s:%d: %.200s", path, min(line, bytes.Count(content, []byte("\n"))), cause)
}

func (d *document) line(v *hujson.Value) int {
	return 1 + bytes.Count(d.content[:v.StartOffset], []byte("\n"))
}

func standardJSON(v *hujson.Value) []byte {
	clone := v.Clone()
	clone.Minimize()
	return clone.Pack()
}
