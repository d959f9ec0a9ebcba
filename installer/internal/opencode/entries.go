package opencode

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"github.com/branch-guard/branch-guard/installer/internal/jsonc"
	"github.com/branch-guard/branch-guard/installer/internal/setup"
)

// repoint makes an entry name the plugin in dir, and keeps its options.
func (j *job) repoint(r registration, dir string) {
	entry := jsonc.FindPlugin(j.Files.Read(r.File), r.Package)
	if entry == nil {
		return // Worktrees can share the file through a link.
	}
	relative, _ := filepath.Rel(filepath.Dir(r.File), dir)
	if relative = filepath.ToSlash(relative); !strings.HasPrefix(relative, "../") {
		relative = "./" + relative
	}
	splice := j.Splice(r.File, entry.Renamed(jsonc.Quote(relative)))
	j.Record.Edits = append(j.Record.Edits, setup.EntryEdit{Splice: splice, Package: relative, Name: entry.Name})
	j.Note("%s now loads this plugin in place of %s, with the same options.", j.Short(r.File), r.Package)
}

func (j *job) undoEdits() {
	for _, edit := range slices.Backward(j.Record.Edits) {
		path := j.PathOf(edit.File)
		content := j.Files.Read(path)
		if restored := undo(edit, content); !bytes.Equal(restored, content) {
			j.Files.Edit(path, restored)
		} else if jsonc.Check(content) != nil {
			j.Note("%s is malformed, so its entry %s could not be put back.", j.Short(path), edit.Name+edit.Entry)
		}
	}
	j.Record.Edits = nil
}

func undo(e setup.EntryEdit, content []byte) []byte {
	if restored, exact := e.Undo(content); exact {
		return restored
	}
	switch entry := jsonc.FindPlugin(content, e.Package); {
	case entry != nil && e.Entry == "":
		return entry.Renamed(e.Name)
	case entry == nil && e.Entry != "":
		return jsonc.AddPlugin(content, e.Entry)
	}
	return content
}
