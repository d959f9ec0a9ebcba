package installer

import (
	"bytes"
	"path/filepath"
	"slices"
)

// setBlock plans to append whole lines to a file that we share with the user, or to take them out again.
func (j *job) setBlock(path, block string, wanted bool) {
	content, key := j.files.Read(path), j.keyOf(path)
	before, after, present := bytes.Cut(content, []byte(block))
	switch {
	case wanted && !present:
		if j.files.Get(path) == nil {
			j.markCreated(path)
		} else if len(content) > 0 && !bytes.HasSuffix(content, []byte("\n")) {
			j.record.Unterminated[key] = len(content)
			block = "\n" + block
		}
		j.files.Edit(path, slices.Concat(content, []byte(block)))
	case !wanted && present:
		content = slices.Concat(before, after)
		if size, ok := j.record.Unterminated[key]; ok && len(content) == size+1 {
			content = bytes.TrimSuffix(content, []byte("\n"))
		}
		if !bytes.Contains(content, []byte(product)) {
			delete(j.record.Unterminated, key)
		}
		if len(content) == 0 && j.created(path) {
			j.files.Put(path, nil)
		} else {
			j.files.Edit(path, content)
		}
	}
}

// setExcluded hides a path from git status in every worktree, or shows it again.
func (j *job) setExcluded(path string, wanted bool) {
	j.setBlock(filepath.Join(j.base, "info", "exclude"), "# Added by branch-guard.\n/"+path+"\n", wanted)
}
