package shell

import (
	"slices"
	"strings"
)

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
func (p *process) mayRunGit(path string) bool {
	f := p.stat(path)
	if f.text != nil || p.isGit(path) || slices.ContainsFunc(p.Args, func(arg string) bool { return programName(arg) == "git" }) {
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
