package plan

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), Text); err != nil {
		t.Fatal(err)
	}
}

func TestConcurrentChangeIsNotOverwritten(t *testing.T) {
	dir := t.TempDir()
	contested := filepath.Join(dir, "contested")
	write(t, contested, "old")
	var p Plan
	p.Edit(filepath.Join(dir, "new", "file"), []byte("ours"))
	p.Edit(contested, []byte("ours"))
	write(t, contested, "theirs")
	if err := p.Apply(t.Context(), dir); err == nil || !strings.Contains(err.Error(), "another program") {
		t.Errorf("got %v", err)
	}
	var now Plan
	if left := now.List(dir); len(left) != 1 || string(now.Read(contested)) != "theirs" {
		t.Errorf("left %q, with %q", left, now.Read(contested))
	}
}

func TestRecoveryKeepsWhatWasChangedSince(t *testing.T) {
	dir := t.TempDir()
	edited, untouched := filepath.Join(dir, "edited"), filepath.Join(dir, "untouched")
	write(t, edited, "old")
	var p Plan
	p.Edit(edited, []byte("ours"))
	p.Edit(untouched, []byte("ours"))
	var killed journal
	if err := killed.open(dir, p.Changes()); err != nil {
		t.Fatal(err)
	}
	for _, s := range killed.Steps {
		write(t, s.Temp, "ours")
	}
	if err := os.Rename(filepath.Join(dir, stagingJournal), filepath.Join(dir, stagedJournal)); err != nil {
		t.Fatal(err)
	}
	write(t, edited, "theirs")
	Recover(dir)
	var now Plan
	if left := now.List(dir); len(left) != 2 || string(now.Read(edited)) != "theirs" || string(now.Read(untouched)) != "ours" {
		t.Errorf("left %q, with %q and %q", left, now.Read(edited), now.Read(untouched))
	}
}
