package plan

import (
	"fmt"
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
	if err := p.Apply(t.Context()); err == nil || !strings.Contains(err.Error(), "another program") {
		t.Errorf("got %v", err)
	}
	var now Plan
	if left := now.List(dir); len(left) != 1 || string(now.Read(contested)) != "theirs" {
		t.Errorf("left %q, with %q", left, now.Read(contested))
	}
}

func TestOnlyADeadWritersFilesAreSwept(t *testing.T) {
	const noProcess = 1 << 30
	dir := t.TempDir()
	dead, alive := filepath.Join(dir, fmt.Sprintf(tempFormat, noProcess, 0)), filepath.Join(dir, fmt.Sprintf(tempFormat, os.Getppid(), 0))
	write(t, dead, "")
	write(t, alive, "")
	var p, now Plan
	p.Edit(filepath.Join(dir, "file"), nil)
	if err := p.Apply(t.Context()); err != nil || now.Get(dead) != nil || now.Get(alive) == nil {
		t.Errorf("%v; left %q", err, now.List(dir))
	}
}
