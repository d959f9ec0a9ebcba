package setup

import (
	"bytes"
	"path/filepath"
	"slices"
)

// SetBlock plans to append whole lines to a file that we share with the user, or to take them out again.
func (j *Job) SetBlock(path, block string, wanted bool) {
	content, key := j.Files.Read(path), j.KeyOf(path)
	before, after, present := bytes.Cut(content, []byte(block))
	switch {
	case wanted && !present:
		if j.Files.Get(path) == nil {
			j.MarkCreated(path)
		} else if len(content) > 0 && !bytes.HasSuffix(content, []byte("\n")) {
			j.Record.Unterminated[key] = len(content)
			block = "\n" + block
		}
		j.Files.Edit(path, slices.Concat(content, []byte(block)))
	case !wanted && present:
		content = slices.Concat(before, after)
		if size, ok := j.Record.Unterminated[key]; ok && len(content) == size+1 {
			content = bytes.TrimSuffix(content, []byte("\n"))
		}
		if !bytes.Contains(content, []byte(Product)) {
			delete(j.Record.Unterminated, key)
		}
		if len(content) == 0 && j.Created(path) {
			j.Files.Put(path, nil)
		} else {
			j.Files.Edit(path, content)
		}
	}
}

// SetExcluded hides a path from git status in every worktree, or shows it again.
func (j *Job) SetExcluded(path string, wanted bool) {
	j.SetBlock(filepath.Join(j.Base, "info", "exclude"), "# Added by branch-guard.\n/"+path+"\n", wanted)
}

// Splice takes back one edit of a shared file. It holds nothing else of the file, which may have credentials.
type Splice struct {
	File string `json:"file"`
	// While the file has the digest After, putting Old in place of Length bytes at Offset restores it exactly.
	After  string `json:"after"`
	Offset int    `json:"offset"`
	Length int    `json:"length"`
	Old    []byte `json:"old"`
}

// Splice plans to give a shared file new content.
func (j *Job) Splice(path string, after []byte) Splice {
	before := j.Files.Read(path)
	start, end := 0, 0
	for start < min(len(before), len(after)) && before[start] == after[start] {
		start++
	}
	for start+end < min(len(before), len(after)) && before[len(before)-1-end] == after[len(after)-1-end] {
		end++
	}
	j.Files.Edit(path, after)
	return Splice{j.KeyOf(path), digest(after), start, len(after) - start - end, before[start : len(before)-end]}
}

// Undo returns the file as it was before the edit, unless it has changed since.
func (s Splice) Undo(content []byte) (restored []byte, exact bool) {
	if end := s.Offset + s.Length; digest(content) == s.After && 0 <= s.Offset && s.Offset <= end && end <= len(content) {
		return slices.Concat(content[:s.Offset], s.Old, content[end:]), true
	}
	return content, false
}
