package installer

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/branch-guard/branch-guard/installer/internal/plan"
)

const recordVersion = 1

// record is what uninstall and doctor cannot tell from the files themselves. Its
// paths are relative to the job's base, so a moved or copied repository acts on its own files.
type record struct {
	Version                int  `json:"version"`
	Hooks                  bool `json:"hooks"`
	Plugin                 bool `json:"plugin"`
	NoReferenceTransaction bool `json:"noReferenceTransaction,omitempty"`
	// Created lists the directories, and the files shared with the user, that did not exist before.
	Created []string `json:"created,omitempty"`
	// Unterminated holds the size of each shared file whose last line had no line break.
	Unterminated map[string]int `json:"unterminated,omitempty"`
	// Written holds the SHA-256 of each file that is ours alone.
	Written map[string]string `json:"written,omitempty"`
	// Edits lists the changes to OpenCode's configuration, oldest first.
	Edits []entryEdit `json:"edits,omitempty"`
}

func (j *job) recordPath() string { return filepath.Join(j.state, "install.json") }

// loadRecord starts afresh from a damaged record, since installing again must be able to mend it.
func (j *job) loadRecord() error {
	if content := j.files.Read(j.recordPath()); content != nil {
		err := json.Unmarshal(content, &j.record)
		if j.record.Version > recordVersion {
			return fmt.Errorf("%s was written by a newer branch-guard: use that one", j.recordPath())
		}
		if err == nil && j.record.Version != recordVersion {
			err = errors.New("it has no version")
		}
		if err != nil {
			j.record, j.damage = record{}, err
			j.note("%s was damaged (%s), so earlier edits of OpenCode's configuration cannot be taken back.", j.short(j.recordPath()), err)
		}
	}
	j.record.Version = recordVersion
	if j.record.Unterminated == nil {
		j.record.Unterminated = map[string]int{}
	}
	if j.record.Written == nil {
		j.record.Written = map[string]string{}
	}
	return j.files.Err()
}

// saveRecord comes last in a plan: it notes the directories that the plan creates, and prunes those that earlier plans did.
func (j *job) saveRecord() {
	for _, key := range j.record.Created {
		j.files.Prune(j.pathOf(key))
	}
	for _, change := range j.files.Changes() {
		if change.After != nil && change.Path != j.installedBinary() {
			for _, dir := range plan.MissingParents(change.Path) {
				j.markCreated(dir)
			}
		}
	}
	content, _ := json.MarshalIndent(j.record, "", "  ") // Strings and numbers always encode.
	j.files.Edit(j.recordPath(), append(content, '\n'))
	// Entries change last, so that even a killed install leaves none that is unrecorded or names a missing plugin.
	for _, edit := range j.record.Edits {
		if path := j.pathOf(edit.File); j.files.Read(path) != nil {
			j.files.Edit(path, j.files.Read(path))
		}
	}
}

// removeState removes the record, and what the hooks and the engine have left beside it.
func (j *job) removeState() {
	j.files.Put(j.recordPath(), nil)
	if exists(j.installedBinary()) && len(j.files.Changes()) > 0 {
		j.note("Kept: the policy, and %s, which other repositories may use.", j.short(j.installedBinary()))
	}
	if j.Global {
		return
	}
	j.files.Put(j.schemaPath(), nil)
	j.files.Put(filepath.Join(j.state, "pass"), nil)
	j.files.Prune(j.state)
	remembered := filepath.Join(j.state, "policy")
	for _, source := range j.guard.Sources() {
		if below, err := filepath.Rel(remembered, source.Path); err == nil && filepath.IsLocal(below) {
			j.note("%s may be the only copy of the policy, so it stays.", j.short(source.Path))
			return
		}
	}
	_ = filepath.WalkDir(remembered, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			j.files.Prune(path)
		} else if err == nil {
			j.files.Put(path, nil)
		}
		return nil
	})
}

func (j *job) keyOf(path string) string {
	if relative, err := filepath.Rel(j.base, path); err == nil {
		path = relative
	}
	return filepath.ToSlash(path)
}

func (j *job) pathOf(key string) string { return resolve(j.base, key) }

func resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func (j *job) created(path string) bool { return slices.Contains(j.record.Created, j.keyOf(path)) }

func (j *job) markCreated(path string) {
	if !j.created(path) {
		j.record.Created = append(j.record.Created, j.keyOf(path))
	}
}

func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// own plans a file that is ours alone.
func (j *job) own(path string, content []byte, mode fs.FileMode) {
	j.files.Put(path, &plan.File{Content: content, Mode: mode})
	j.record.Written[j.keyOf(path)] = digest(content)
}

func (j *job) owns(path string) bool { return j.record.Written[j.keyOf(path)] != "" }

// disown plans the removal of a file of ours. One that somebody has edited is set aside instead.
func (j *job) disown(path string) {
	written, known := j.record.Written[j.keyOf(path)]
	delete(j.record.Written, j.keyOf(path))
	switch file := j.files.Get(path); {
	case file == nil:
	case known && digest(file.Content) != written && len(bytes.TrimSpace(file.Content)) > 0:
		j.note("%s had been changed; that version is now %s.", j.short(path), j.short(j.setAside(path, path)))
	default:
		j.files.Put(path, nil)
	}
}

// setAside plans to move a file to a free name beside another, and returns that name.
func (j *job) setAside(path, beside string) string {
	free := beside + ".saved"
	for n := 2; j.files.Get(free) != nil; n++ {
		free = beside + ".saved" + strconv.Itoa(n)
	}
	j.files.Move(path, free)
	return free
}
