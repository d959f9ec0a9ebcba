package installer

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/branch-guard/branch-guard/installer/internal/plan"
)

// installedBinary is the one path by which all hooks and plugins of a user find the program.
func (j *job) installedBinary() string {
	name := product
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	return filepath.Join(j.guard.DataDir(), "bin", name)
}

func (j *job) ownBinary() (string, error) {
	if j.Binary != "" {
		return j.Binary, nil
	}
	return os.Executable()
}

// planBinary links to a program that is on PATH, so that upgrading it upgrades every
// repository. Any other may vanish, as that of `go run` does, and is copied.
func (j *job) planBinary() error {
	self, err := j.ownBinary()
	if err != nil {
		return fmt.Errorf("cannot find the running program: %w", err)
	}
	installed := j.installedBinary()
	if sameFile(self, installed) {
		return nil
	}
	if onPath := j.onPath(product); sameFile(self, onPath) && runtime.GOOS != "windows" {
		j.files.Put(installed, &plan.File{Link: onPath})
		return nil
	}
	content, err := os.ReadFile(self)
	if err != nil {
		return fmt.Errorf("cannot copy the running program: %w", err)
	}
	j.files.Put(installed, &plan.File{Content: content, Mode: plan.Executable})
	if j.onPath(product) == "" {
		j.note("For status, doctor and the other commands, add %s to PATH.", j.short(filepath.Dir(installed)))
	}
	return nil
}

// command returns a line that runs this program again.
func (j *job) command(args ...string) string {
	line := product
	if self, err := j.ownBinary(); err == nil && !sameFile(self, j.onPath(product)) {
		line = shellWord(self)
		if strings.Contains(self, "go-build") { // Go is about to delete it.
			line = "go run ./cmd/" + product
		}
	}
	for _, arg := range args {
		line += " " + shellWord(arg)
	}
	return line
}

// installCommand returns a line that installs for the user, or repeats the repository's install with its choices.
func (j *job) installCommand(global bool) string {
	args := []string{"install-hooks"}
	if global || j.Global {
		return j.command(append(args, "--global")...)
	}
	if j.record.Hooks && !j.record.Plugin {
		args = append(args, "--only", string(Git))
	} else if j.record.Plugin && !j.record.Hooks {
		args = append(args, "--only", string(OpenCode))
	}
	if j.record.NoReferenceTransaction {
		args = append(args, "--no-reference-transaction")
	}
	return j.command(append(args, "-C", j.checkout.Root)...)
}
