package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/branch-guard/branch-guard/enforce/internal/proc"
	"github.com/branch-guard/branch-guard/enforce/internal/unknown"
)

// Process is one command about to run, in one possible state. Its methods read that state and record the command's effects.
type Process struct {
	// Args is never empty.
	Args []string

	state
	w        *walker
	name     string
	stmt     *syntax.Stmt
	wrappers []string
	children int
	// outcomes holds the ways in which the command may end, besides its own state.
	outcomes []state
}

// Argv returns Args.
func (p *Process) Argv() []string { return p.Args }

// Name is the program's name without its directory, in lower case.
func (p *Process) Name() string { return p.name }

// Site is the same for every state in which this command is reached, and differs for each call and round of a loop.
func (p *Process) Site() uint64 { return p.w.site }

// Doubtful reports that the command follows a syntax error, so the shell may never get to it.
func (p *Process) Doubtful() bool { return p.w.doubts > 0 }

// Spend counts work, and reports whether the walk may go on.
func (p *Process) Spend(steps int) bool { return p.w.spend(steps) }

// Dir is the working directory.
func (p *Process) Dir() string { return p.dir }

// SetDir changes the working directory of this process and its children.
func (p *Process) SetDir(dir string) { p.dir = dir }

// Getenv returns an exported variable, or nothing.
func (p *Process) Getenv(name string) string {
	if v := p.w.variable(&p.scope, name); v.exported {
		return v.value
	}
	return ""
}

// Setenv exports a variable to this process and its children.
func (p *Process) Setenv(name, value string) { p.export(name, value) }

// Print adds to the standard output.
func (p *Process) Print(text string) { p.print(text) }

// Heard reports whether anything reads the standard output.
func (p *Process) Heard() bool { return p.output != nil }

// Input consumes the standard input.
func (p *Process) Input() string {
	text := p.input
	if text != unknownInput {
		p.input = ""
	}
	return text
}

// Fact returns what an earlier command recorded under key. It is unknown when paths that disagree have met.
func (p *Process) Fact(key string) string {
	value, _ := p.facts.Get(key)
	return value
}

// SetFact records something that now holds on disk, and so outlives a subshell.
func (p *Process) SetFact(key, value string) { p.facts = p.facts.Set(key, value) }

// RanUnknown reports whether a program that we cannot see into has run.
func (p *Process) RanUnknown() bool { return p.ranUnknown }

// Touch records that this command changes files in ways that are not followed.
func (p *Process) Touch() { p.touched = true }

// Real resolves a path against the working directory, following links.
func (p *Process) Real(path string) string { return p.w.real(&p.state, path) }

// Exists reports whether anything is at path, or may be.
func (p *Process) Exists(path string) bool { return p.stat(path).kind != missing }

// Removed reports whether the line has deleted the real path.
func (p *Process) Removed(path string) bool {
	f, _ := p.files.Get(path)
	return f.kind == missing
}

// MakeDir records a new directory.
func (p *Process) MakeDir(path string) { p.w.makeDirs(&p.state, path) }

// Read returns a file's text, which is unknown if it cannot be read.
func (p *Process) Read(path string) string { return p.w.read(&p.state, path) }

// Written returns the text that the line has written to a path.
func (p *Process) Written(path string) (string, bool) {
	if p.files.Empty() {
		return "", false
	}
	f, _ := p.files.Get(p.Real(path))
	return joinText(f.text), f.text != nil
}

// Absent reports whether there is certainly nothing at path.
func (p *Process) Absent(path string) bool { return !p.touched && !p.Exists(path) }

// Changes records that the command may change or remove what is at a path.
func (p *Process) Changes(change proc.Write) { p.w.noteWrite(&p.state, change) }

// MayEnd records that the command may also end now, as things stand, with the given status.
func (p *Process) MayEnd(status proc.Status) { p.outcomes = append(p.outcomes, p.with(status)) }

// Shell runs text in a child sh, with args as its parameters.
func (p *Process) Shell(text string, args ...string) proc.Status {
	return p.absorb(p.childShell("sh", slices.Concat([]string{"sh"}, args), func(s state) []state { return p.w.eval(text, s) }))
}

// Exec runs a child program.
func (p *Process) Exec(args ...string) proc.Status { return p.absorb(p.exec(args)) }

func (p *Process) stat(path string) file { return p.w.stat(&p.state, p.Real(path)) }

func (p *Process) exec(args []string) []state {
	if len(args) == 0 || !p.w.spend(1+len(args)/8) {
		return []state{p.with(proc.Success)}
	}
	p.children++
	return p.w.nested(p.children, p.state, func() []state {
		return p.w.external(&Process{Args: args, state: p.state, w: p.w, stmt: p.stmt, wrappers: append(slices.Clip(p.wrappers), p.name)})
	})
}

// absorb goes on from one state that covers all of a child's outcomes.
func (p *Process) absorb(states []state) proc.Status {
	after := single(states)
	p.world = after.world
	if after.status == unlikely {
		return proc.Either
	}
	return after.status
}

func (p *Process) alternative(states []state) { p.outcomes = append(p.outcomes, states...) }

// become ends the command in exactly the given states.
func (p *Process) become(states []state) proc.Status {
	p.alternative(states)
	return forked
}

func (p *Process) end(status proc.Status) []state {
	if status != forked {
		p.MayEnd(status)
	}
	return p.outcomes
}

// opaque is a program that we cannot see into.
func (p *Process) opaque() proc.Status {
	p.touched, p.ranUnknown = true, true
	p.print(unknown.Text)
	return proc.Either
}
