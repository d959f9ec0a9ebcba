package hooks

import (
	"bytes"
	"path/filepath"
	"strings"
)

// The hooks that the guard uses, by git's names for them.
const (
	preCommit            = "pre-commit"
	prepareCommitMsg     = "prepare-commit-msg"
	preRebase            = "pre-rebase"
	prePush              = "pre-push"
	referenceTransaction = "reference-transaction"
)

// Events returns the names of the git hooks that the guard uses.
func Events() []string {
	return []string{preCommit, prepareCommitMsg, preRebase, prePush, referenceTransaction}
}

// ProbeVariable set to 1 makes a hook print "branch-guard-probe EVENT VERSION"
// and fail without judging anything. It proves that git reaches the binary.
const ProbeVariable = "BRANCH_GUARD_PROBE"

// Stub is the POSIX sh script that git runs for one hook.
type Stub struct {
	// Event is one of Events.
	Event string
	// Binary is the absolute path of branch-guard. PATH is searched when it is gone.
	Binary string
	// Next is a hook that runs after the guard has agreed, with the same arguments
	// and input, or "". A relative path starts from the stub's own directory.
	Next string
}

// IsStub reports whether content was written by Stub.Script, of any release.
func IsStub(content []byte) bool {
	return bytes.HasPrefix(content, []byte(stubMark))
}

// Script returns the stub's text. With no Next to run it never forks: it either exits
// or becomes the binary.
func (s Stub) Script() []byte {
	script := stubMark + "1. Written by `branch-guard install-hooks`; edits are lost.\n"
	if s.Next == "" {
		return []byte(script + s.guard())
	}
	next := quote(filepath.ToSlash(s.Next))
	if !filepath.IsAbs(s.Next) {
		script += "case $0 in */*) here=${0%/*} ;; *) here=. ;; esac\n"
		next = `"$here"/` + next
	}
	script += "next=" + next + "\nguard() {\n" + s.guard() + "}\n" + guardAlone
	switch s.Event {
	case referenceTransaction:
		return []byte(script + chainOtherPhases + chainWithInput)
	case prePush:
		return []byte(script + chainWithInput)
	default:
		return []byte(script + chain)
	}
}

// guard returns the part of the script that decides whether to start the binary, and does.
func (s Stub) guard() string {
	filter, whenMissing := "", refuseWithoutBinary
	switch s.Event {
	case prepareCommitMsg:
		filter = definePassed + unlessProbed(skipJudgedCommits)
	case referenceTransaction:
		filter, whenMissing = skipOtherPhases+definePassed+unlessProbed(skipOtherRefs), warnWithoutBinary
	}
	return filter + "binary=" + quote(filepath.ToSlash(s.Binary)) + "\n" +
		`[ -x "$binary" ] && exec "$binary" hook ` + s.Event + ` "$@"` + "\n" +
		`command -v branch-guard >/dev/null && exec branch-guard hook ` + s.Event + ` "$@"` + "\n" +
		whenMissing
}

func unlessProbed(filter string) string {
	return `if [ "${` + ProbeVariable + `-}" != 1 ]; then` + "\n" + filter + "fi\n"
}

// quote makes text one word of sh.
func quote(text string) string {
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

const stubMark = "#!/bin/sh\n# branch-guard hook, format "

// definePassed defines a function that succeeds when this very git process has
// already been allowed to move $refs. See writePass.
const definePassed = `dir=${GIT_DIR:-.git}
passed() {
	[ -f "$dir/commondir" ] && pass=$dir/../../` + passFile + ` || pass=$dir/` + passFile + `
	[ -f "$pass" ] && [ -r "$pass" ] && read -r format refs started pid <"$pass" && [ "$format $pid" = "1 $PPID" ] &&
		[ -r "/proc/$pid/stat" ] && read -r stat <"/proc/$pid/stat" &&
		set -- ${stat##*)} && [ "${20-}" = "$started" ]
}
`

// A running rebase commits on a detached HEAD, and is judged at its start and its end.
// With reftable the HEAD file always names refs/heads/.invalid.
const skipJudgedCommits = `	if [ -d "$dir/rebase-merge" ] && [ ! -e "$dir/rebase-merge/stopped-sha" ] && read -r head <"$dir/HEAD"; then
		case $head in "ref: refs/heads/"[!.]*) ;; *) exit 0 ;; esac
	fi
	passed && exit 0
`

const skipOtherPhases = `[ "${1-}" = prepared ] || [ "${` + ProbeVariable + `-}" = 1 ] || exit 0
`

// The line that ends the loop goes to the binary as an argument, and the rest stays
// on standard input. sh reads a byte at a time, so the binary also gets long lists.
// ORIG_HEAD matters only to merge and pull, which set GIT_REFLOG_ACTION.
const skipOtherRefs = `	lines=0
	while read -r old new ref || exit 0; do
		case $ref in
		refs/heads/*) passed && case $ref in $refs) ;; *) false ;; esac || break ;;
		ORIG_HEAD) [ -z "${GIT_REFLOG_ACTION-}" ] || break ;;
		esac
		lines=$((lines + 1))
		[ "$lines" -lt 32 ] || break
	done
	set -- "$1" "$old $new $ref"
`

const refuseWithoutBinary = `printf 'Blocked: branch-guard is neither at %s nor on PATH.\nInstall it again, then run: branch-guard install-hooks\n' "$binary" >&2
exit 1
`

// Failing here would stop fetch, gc and stash as well.
const warnWithoutBinary = `printf 'warning: this update was not checked: branch-guard is neither at %s nor on PATH.\nInstall it again, then run: branch-guard install-hooks\n' "$binary" >&2
exit 0
`

// The guard function never returns, so it gets a subshell only when something is to follow it.
const guardAlone = `[ -x "$next" ] || guard "$@"
`

const chain = `(guard "$@") || exit
exec "$next" "$@"
`

const chainOtherPhases = `[ "${1-}" = prepared ] || [ "${` + ProbeVariable + `-}" = 1 ] || exec "$next" "$@"
`

const chainWithInput = `input=$(command -p cat) || exit
replay() { [ -z "$input" ] || printf '%s\n' "$input" 2>/dev/null; }
replay | (guard "$@") || exit
replay | "$next" "$@"
`
