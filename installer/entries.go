package installer

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"github.com/branch-guard/branch-guard/installer/internal/jsonc"
)

// entryEdit is one change to a plugins list. It holds nothing else of the file, which may have credentials.
type entryEdit struct {
	File string `json:"file"`
	// While the file has the digest After, putting Old in place of Length bytes at Offset restores it exactly.
	After  string `json:"after"`
	Offset int    `json:"offset"`
	Length int    `json:"length"`
	Old    []byte `json:"old"`
	// Otherwise the entry for Package gets back its quoted Name, or the removed Entry is added again.
	Package string `json:"package,omitempty"`
	Name    string `json:"name,omitempty"`
	Entry   string `json:"entry,omitempty"`
}

// repoint makes an entry name the plugin in dir, and keeps its options.
func (j *job) repoint(r registration, dir string) {
	entry := jsonc.FindPlugin(j.files.Read(r.File), r.Package)
	if entry == nil {
		return // Worktrees can share the file through a link.
	}
	relative, _ := filepath.Rel(filepath.Dir(r.File), dir)
	if relative = filepath.ToSlash(relative); !strings.HasPrefix(relative, "../") {
		relative = "./" + relative
	}
	j.editEntry(r.File, entry.Renamed(jsonc.Quote(relative)), entryEdit{Package: relative, Name: entry.Name})
	j.note("%s now loads this plugin in place of %s, with the same options.", j.short(r.File), r.Package)
}

func (j *job) editEntry(path string, after []byte, edit entryEdit) {
	before := j.files.Read(path)
	start, end := 0, 0
	for start < min(len(before), len(after)) && before[start] == after[start] {
		start++
	}
	for start+end < min(len(before), len(after)) && before[len(before)-1-end] == after[len(after)-1-end] {
		end++
	}
	edit.File, edit.After = j.keyOf(path), digest(after)
	edit.Offset, edit.Length, edit.Old = start, len(after)-start-end, before[start:len(before)-end]
	j.record.Edits = append(j.record.Edits, edit)
	j.files.Edit(path, after)
}

func (j *job) undoEdits() {
	for _, edit := range slices.Backward(j.record.Edits) {
		path := j.pathOf(edit.File)
		content := j.files.Read(path)
		if restored := edit.undo(content); !bytes.Equal(restored, content) {
			j.files.Edit(path, restored)
		} else if jsonc.Check(content) != nil {
			j.note("%s is malformed, so its entry %s could not be put back.", j.short(path), edit.Name+edit.Entry)
		}
	}
	j.record.Edits = nil
}

func (e entryEdit) undo(content []byte) []byte {
	if end := e.Offset + e.Length; digest(content) == e.After && 0 <= e.Offset && e.Offset <= end && end <= len(content) {
		return slices.Concat(content[:e.Offset], e.Old, content[end:])
	}
	switch entry := jsonc.FindPlugin(content, e.Package); {
	case entry != nil && e.Entry == "":
		return entry.Renamed(e.Name)
	case entry == nil && e.Entry != "":
		return jsonc.AddPlugin(content, e.Entry)
	}
	return content
}
