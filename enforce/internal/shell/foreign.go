package shell

import (
	"slices"
	"strings"

	"github.com/branch-guard/branch-guard/enforce/internal/proc"
)

// Installers, build scripts and the shims of tool managers are long and have nothing to do with git.
// This file keeps them from using up a line's limits.

// idleSteps is the work that a script file gets for as long as nothing in it mentions git.
const idleSteps = 3000

// mentionsGit reports whether text has the word git, or a git-X.
func mentionsGit(text string) bool {
	inWord := func(b byte) bool {
		return b == '_' || b == '.' || b >= '0' && b <= '9' || b|0x20 >= 'a' && b|0x20 <= 'z'
	}
	for at := 0; ; at += len("git") {
		i := strings.Index(text[at:], "git")
		if i < 0 {
			return false
		}
		at += i
		if end := at + len("git"); (at == 0 || !inWord(text[at-1])) && (end == len(text) || text[end] == '.' || !inWord(text[end])) {
			return true
		}
	}
}

// mayRunGit reports whether a program that was found on PATH is worth reading as a script.
func (p *Process) mayRunGit(path string) bool {
	f := p.stat(path)
	if f.text != nil || programName(f.source) == "git" || slices.ContainsFunc(p.Args, func(arg string) bool { return programName(arg) == "git" }) {
		return true
	}
	if isInstalled(f.source) {
		return false
	}
	text, whole := p.w.head(f, sniffSize)
	if !whole {
		text, _ = p.w.head(f, MaxSize)
	}
	return mentionsGit(text)
}

// followScript walks the script at path. One that passes a limit without a word about git is like any unknown program.
func (p *Process) followScript(path, text string, walk func() []state) proc.Status {
	w := p.w
	if path == "" || w.withheld > 0 || w.steps <= idleSteps || w.trace.Limit != "" || mentionsGit(text) || slices.ContainsFunc(p.Args, mentionsGit) {
		return p.become(walk())
	}
	w.steps, w.withheld = idleSteps, w.steps-idleSteps
	states := walk()
	idle := w.withheld > 0
	if idle && w.trace.Limit != "" && w.trace.Limit != tooLong {
		w.steps, w.withheld, w.trace.Limit = w.withheld, 0, ""
		return p.opaque()
	}
	w.release()
	return p.become(states)
}

// release gives back the work that followScript has withheld.
func (w *walker) release() {
	if w.steps >= 0 {
		w.steps += w.withheld
	}
	w.withheld = 0
}
