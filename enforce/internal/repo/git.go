package repo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const gitTimeout = 3 * time.Second

// inherited are the variables that git needs in order to start and to find its configuration.
var inherited = []string{
	"PATH", "HOME", "XDG_CONFIG_HOME", "SUDO_UID", "GIT_EXEC_PATH", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM",
	"SYSTEMROOT", "USERPROFILE", "DEVELOPER_DIR",
}

// git runs a built-in command that only reads, and so starts no hook, alias or transport.
func (r *Repo) git(stdin string, args ...string) (string, error) {
	return remember(&r.memory, "git", strings.Join(args, "\x00")+"\x00"+stdin, func() (string, error) {
		r.work += gitWork
		return runGit(findGit(r.getenv), r.GitDir, r.getenv, stdin, args...)
	})
}

func runGit(program, gitDir string, getenv Getenv, stdin string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), gitTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	// A partial clone would otherwise fetch an object that it lacks.
	cmd.Env = []string{"GIT_DIR=" + gitDir, "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none", "LC_ALL=C"}
	for _, name := range inherited {
		if value := getenv(name); value != "" {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	if stdin != "" {
		cmd.Stdin = strings.NewReader(stdin)
	}
	output, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		reason, _, _ := bytes.Cut(exit.Stderr, []byte("\n"))
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, reason)
	}
	return strings.TrimSuffix(string(output), "\n"), err
}

// findGit looks on the PATH that was passed in, and leaves out relative entries, which a project could fill.
func findGit(getenv Getenv) string {
	for _, dir := range filepath.SplitList(getenv("PATH")) {
		if filepath.IsAbs(dir) {
			if path, err := exec.LookPath(filepath.Join(dir, "git")); err == nil {
				return path
			}
		}
	}
	return "git"
}

func exitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	return 0
}
