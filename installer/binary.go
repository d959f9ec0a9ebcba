package installer

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/branch-guard/branch-guard/installer/internal/plan"
	"github.com/branch-guard/branch-guard/installer/internal/setup"
)

// planBinary links to a program that is on PATH, so that upgrading it upgrades every
// repository. Any other may vanish, as that of `go run` does, and is copied.
func planBinary(j *setup.Job) error {
	self, err := j.OwnBinary()
	if err != nil {
		return fmt.Errorf("cannot find the running program: %w", err)
	}
	installed := j.InstalledBinary()
	if setup.SameFile(self, installed) {
		return nil
	}
	if onPath := j.OnPath(setup.Product); setup.SameFile(self, onPath) && runtime.GOOS != "windows" {
		j.Files.Put(installed, &plan.File{Link: onPath})
		return nil
	}
	content, err := os.ReadFile(self)
	if err != nil {
		return fmt.Errorf("cannot copy the running program: %w", err)
	}
	j.Files.Put(installed, &plan.File{Content: content, Mode: plan.Executable})
	if j.OnPath(setup.Product) == "" {
		j.Note("For status, doctor and the other commands, add %s to PATH.", j.Short(filepath.Dir(installed)))
	}
	return nil
}
