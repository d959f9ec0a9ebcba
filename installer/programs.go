package installer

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

// sudoPath is the secure_path that most systems give sudo. The real one is readable by root alone.
var sudoPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// findProgram searches a PATH, and returns "" when the program is not on it.
func findProgram(path, name string) string {
	for _, dir := range filepath.SplitList(path) {
		if found, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(found) {
			return found
		}
	}
	return ""
}

func (j *job) onPath(name string) string { return findProgram(lookupEnv(j.Env, "PATH"), name) }

// run returns a program's standard output and error.
func (j *job) run(dir string, extraEnv []string, program string, args ...string) (stdout, stderr string, err error) {
	ctx, cancel := context.WithTimeout(j.ctx, programDeadline)
	defer cancel()
	var out, errs bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = dir, slices.Concat(j.Env, extraEnv), &out, &errs, time.Second
	err = cmd.Run()
	return out.String(), errs.String(), err
}

// git returns git's output. Status 1 without a complaint means that nothing was found, and is no error.
func (j *job) git(dir string, args ...string) (string, error) {
	program := j.onPath("git")
	if program == "" {
		return "", errors.New("git is not on PATH")
	}
	stdout, stderr, err := j.run(dir, nil, program, args...)
	if exit, ok := errors.AsType[*exec.ExitError](err); err == nil || (ok && exit.ExitCode() == 1 && stderr == "") {
		return stdout, nil
	}
	return "", fmt.Errorf("git %s: %w: %s", args[0], err, enforce.Printable(firstLine(stderr)))
}

// gitList splits output that -z has ended with NUL characters.
func (j *job) gitList(dir string, args ...string) ([]string, error) {
	output, err := j.git(dir, args...)
	fields := strings.Split(output, "\x00")
	return fields[:len(fields)-1], err
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return line
}

// release returns the numbers that a program prints for --version, or nil.
func (j *job) release(program string) []int {
	numbers, known := j.releases[program]
	if !known {
		output, _, _ := j.run(j.Dir, nil, program, "--version")
		numbers = versionNumbers(output)
		j.releases[program] = numbers
	}
	return numbers
}

// versionNumbers returns the parts of the first dotted number in text.
func versionNumbers(text string) (numbers []int) {
	for part := range strings.SplitSeq(regexp.MustCompile(`\d+(\.\d+)+`).FindString(text), ".") {
		if number, err := strconv.Atoi(part); err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// gitWithoutConfigHooks returns a git of the user's or sudo's that would ignore hooks in its configuration, or "".
func (j *job) gitWithoutConfigHooks() string {
	programs := []string{j.onPath("git")}
	if j.onPath("sudo") != "" {
		programs = append(programs, findProgram(sudoPath, "git"))
	}
	for _, program := range programs {
		if program != "" && slices.Compare(j.release(program), []int{2, 54}) < 0 {
			return program
		}
	}
	return ""
}

// shellWord quotes text for sh, where it needs that.
func shellWord(text string) string {
	text = filepath.ToSlash(text)
	if word, err := syntax.Quote(text, syntax.LangPOSIX); err == nil {
		return word
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" // Quote refuses control characters.
}
