package setup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"github.com/branch-guard/branch-guard/enforce"
)

const programDeadline = 30 * time.Second

// FindProgram searches a PATH, and returns "" when the program is not on it.
func FindProgram(path, name string) string {
	for _, dir := range filepath.SplitList(path) {
		if found, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(found) {
			return found
		}
	}
	return ""
}

// OnPath searches the user's PATH.
func (j *Job) OnPath(name string) string { return FindProgram(j.Env.Get("PATH"), name) }

// Run returns a program's standard output and error.
func (j *Job) Run(dir string, extraEnv []string, program string, args ...string) (stdout, stderr string, err error) {
	ctx, cancel := context.WithTimeout(j.Ctx, programDeadline)
	defer cancel()
	var out, errs bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = dir, slices.Concat(j.Env, extraEnv), &out, &errs, time.Second
	err = cmd.Run()
	return out.String(), errs.String(), err
}

// Git returns git's output. Status 1 without a complaint means that nothing was found, and is no error.
func (j *Job) Git(dir string, args ...string) (string, error) {
	program := j.OnPath("git")
	if program == "" {
		return "", errors.New("git is not on PATH")
	}
	stdout, stderr, err := j.Run(dir, nil, program, args...)
	if exit, ok := errors.AsType[*exec.ExitError](err); err == nil || (ok && exit.ExitCode() == 1 && stderr == "") {
		return stdout, nil
	}
	return "", fmt.Errorf("git %s: %w: %s", args[0], err, enforce.Printable(FirstLine(stderr)))
}

// GitList splits output that -z has ended with NUL characters.
func (j *Job) GitList(dir string, args ...string) ([]string, error) {
	output, err := j.Git(dir, args...)
	fields := strings.Split(output, "\x00")
	return fields[:len(fields)-1], err
}

// FirstLine skips blank lines.
func FirstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return line
}

// Version returns what a program prints for --version.
func (j *Job) Version(program string) string {
	if _, known := j.versions[program]; !known {
		j.versions[program], _, _ = j.Run(j.Dir, nil, program, "--version")
	}
	return j.versions[program]
}

// VersionNumbers returns the parts of the first dotted number in text.
func VersionNumbers(text string) (numbers []int) {
	for part := range strings.SplitSeq(regexp.MustCompile(`\d+(\.\d+)+`).FindString(text), ".") {
		if number, err := strconv.Atoi(part); err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// ShellWord quotes text for sh, where it needs that.
func ShellWord(text string) string {
	text = filepath.ToSlash(text)
	if word, err := syntax.Quote(text, syntax.LangPOSIX); err == nil {
		return word
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" // Quote refuses control characters.
}
