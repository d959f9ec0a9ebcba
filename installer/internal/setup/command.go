package setup

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// InstalledBinary is the one path by which all hooks and plugins of a user find the program.
func (j *Job) InstalledBinary() string {
	name := Product
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	return filepath.Join(j.Guard.DataDir(), "bin", name)
}

// OwnBinary returns the program that is being installed.
func (j *Job) OwnBinary() (string, error) {
	if j.Binary != "" {
		return j.Binary, nil
	}
	return os.Executable()
}

// Command returns a line that runs this program again.
func (j *Job) Command(args ...string) string {
	line := Product
	if self, err := j.OwnBinary(); err == nil && !SameFile(self, j.OnPath(Product)) {
		line = ShellWord(self)
		if strings.Contains(self, "go-build") { // Go is about to delete it.
			line = "go run ./cmd/" + Product
		}
	}
	for _, arg := range args {
		line += " " + ShellWord(arg)
	}
	return line
}

// InstallCommand returns a line that installs for the user, or repeats the repository's install with its choices.
func (j *Job) InstallCommand(global bool) string {
	args := []string{"install-hooks"}
	if global || j.Global {
		return j.Command(append(args, "--global")...)
	}
	if j.Record.Hooks && !j.Record.Plugin {
		args = append(args, "--only", Git)
	} else if j.Record.Plugin && !j.Record.Hooks {
		args = append(args, "--only", OpenCode)
	}
	if j.Record.NoReferenceTransaction {
		args = append(args, "--no-reference-transaction")
	}
	return j.Command(append(args, "-C", j.Checkout.Root)...)
}
