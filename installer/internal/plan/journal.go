package plan

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// The journal's name says how far its writer got: once every file is staged, the changes can be finished.
const (
	stagingJournal = ".branch-guard-staging"
	stagedJournal  = ".branch-guard-staged"
)

// journal lets the next run finish, or clear away, what a killed one began.
type journal struct {
	Steps []step
	// Dirs are made for the new files. Prunes are to go if the changes leave them empty.
	Dirs, Prunes []string
}

// step puts Temp in the place of Path, or removes Path if there is no Temp, provided that Path still holds Before.
type step struct{ Path, Temp, Before string }

func fingerprint(file *File) string {
	if file == nil {
		return ""
	}
	return fmt.Sprintf("%x%s", sha256.Sum256(file.Content), file.Link)
}

func (j *journal) open(dir string, changes []Change) error {
	for i, change := range changes {
		s := step{Path: change.Path, Before: fingerprint(change.Before)}
		if change.After != nil {
			s.Temp = filepath.Join(filepath.Dir(change.Path), fmt.Sprintf(".branch-guard-%d-%d.tmp", os.Getpid(), i))
			j.Dirs = append(j.Dirs, MissingParents(change.Path)...)
		}
		j.Steps = append(j.Steps, s)
	}
	path := filepath.Join(dir, stagingJournal)
	content, _ := json.Marshal(j) // Strings always encode.
	return cmp.Or(makeParents(path), os.WriteFile(path, content, Text))
}

// close removes the temporary files that are left, the journal, and the directories that hold nothing.
func (j *journal) close(dir string) {
	for _, s := range j.Steps {
		_ = os.Remove(s.Temp) // Most have been renamed.
	}
	dirs := slices.Compact(slices.Sorted(slices.Values(slices.Concat(j.Dirs, j.Prunes))))
	for _, path := range slices.Backward(dirs) {
		if info, err := os.Lstat(path); err == nil && info.IsDir() {
			_ = os.Remove(path)
		}
	}
	_ = os.Remove(filepath.Join(dir, stagingJournal))
	_ = os.Remove(filepath.Join(dir, stagedJournal))
}

// Recover deals with the journal that a killed process has left in dir. The caller holds a Lock.
func Recover(dir string) {
	for _, name := range []string{stagedJournal, stagingJournal} {
		content, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			continue
		}
		var j journal
		_ = json.Unmarshal(content, &j) // One that was cut short comes from a run that had done nothing yet.
		if name == stagedJournal {
			j.finish()
		} else {
			j.Prunes = nil
		}
		j.close(dir)
	}
}

// finish stops at a step that fails, since a later one may depend on it. The plan that follows starts from what is there.
func (j *journal) finish() {
	for _, s := range j.Steps {
		if now, err := load(s.Path); err == nil && fingerprint(now) == s.Before {
			if err := replace(s.Path, s.Temp); err != nil && !os.IsNotExist(err) {
				return
			}
		}
	}
}
