package hooks

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/branch-guard/branch-guard/enforce"
)

const headsPrefix = "refs/heads/"

// ErrRefused says that git must stop. The reason has been printed.
var ErrRefused = errors.New("refused")

// Process is the setting that a hook or an override runs in.
type Process struct {
	Dir    string
	Env    []string
	Stdin  io.Reader
	Stdout io.Writer
	// Stderr has to be a terminal for a person to be asked anything.
	Stderr *os.File
}

// hook is one run of one hook.
type hook struct {
	Process
	event string
	args  []string
	// input holds the last three fields of each line.
	input    [][3]string
	env      environment
	guard    *enforce.Guard
	checkout *enforce.Checkout
	command  command
}

// change is what a hook has found git to be doing.
type change struct {
	operations []enforce.Operation
	// branch is the branch that is moving, when the command's arguments explain that in full.
	branch string
	// update is the first branch update, in a reference transaction.
	update refUpdate
}

var readers = map[string]func(*hook) (change, error){
	preCommit:            (*hook).commit,
	prepareCommitMsg:     (*hook).commit,
	preRebase:            (*hook).rebase,
	prePush:              (*hook).push,
	referenceTransaction: (*hook).transaction,
}

// Run is the hook for event, with the arguments that its stub passed on.
// Git may go on only if it returns nil.
func Run(p Process, event string, args []string) error {
	read, known := readers[event]
	if !known {
		return fmt.Errorf("unknown hook %q; the guard has %s", event, strings.Join(Events(), ", "))
	}
	h := &hook{Process: p, event: event, args: args, env: environment(p.Env).forInvokingUser()}
	if h.env.get(ProbeVariable) == "1" {
		fmt.Fprintln(p.Stdout, "branch-guard-probe", event, enforce.Version)
		return ErrRefused
	}
	if err := h.readInput(); err != nil {
		return err
	}
	if event == referenceTransaction && !h.mayMoveBranch() {
		return nil
	}
	h.guard = enforce.New(enforce.Options{Dir: p.Dir, Env: h.env})
	h.command = runningCommand(h.env)
	if event == referenceTransaction && h.command.runner.keepsHouse() {
		h.writePass("*")
		return nil
	}
	return h.decide(read)
}

// readInput reads the lines that git gives to two of the hooks.
func (h *hook) readInput() error {
	if h.event != prePush && h.event != referenceTransaction {
		return nil
	}
	input, err := io.ReadAll(h.Stdin)
	if err != nil {
		return fmt.Errorf("cannot read the input of %s: %w", h.event, err)
	}
	text, width := string(input), 4
	if h.event == referenceTransaction {
		// The stub passes the line at which it stopped reading as an argument.
		text, width = h.arg(1)+"\n"+text, 3
	}
	for line := range strings.Lines(text) {
		// A ref name may hold white space beyond ASCII, and a push's source plain spaces too.
		fields := strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == '\n' })
		if len(fields) >= width {
			h.input = append(h.input, [3]string(fields[len(fields)-3:]))
		} else if len(fields) > 0 {
			return fmt.Errorf("%s was given the line %q", h.event, line)
		}
	}
	return nil
}

func (h *hook) decide(read func(*hook) (change, error)) error {
	var found change
	var err error
	if h.checkout, err = h.guard.Checkout(); err == nil {
		found, err = read(h)
	}
	if err != nil {
		message := "Blocked: branch-guard cannot tell what git is changing: " + enforce.Printable(err.Error())
		return h.settle(found, enforce.Verdict{Effect: enforce.Deny, Message: message})
	}
	if len(found.operations) == 0 {
		return nil
	}
	if err := h.settle(found, h.judge(found.operations)); err != nil {
		return err
	}
	if found.branch != "" {
		h.writePass(found.branch)
	}
	return nil
}

func (h *hook) judge(operations []enforce.Operation) enforce.Verdict {
	// By the time of a transaction, the work tree may hold the policy of a commit that is then refused.
	if h.event != referenceTransaction {
		_ = h.guard.RememberPolicy() // The verdict does not depend on the copy.
	}
	verdict := h.guard.Judge(operations...)
	if verdict.Effect == enforce.Allow || h.env.startedByAgent() {
		return verdict
	}
	return enforce.New(enforce.Options{Dir: h.Dir, Env: h.env, Person: true}).Judge(operations...)
}

// named returns what the engine makes of the command's arguments. It leaves out
// what they do not settle, as with update-ref --stdin, since the hooks get to see that.
func (h *hook) named() []enforce.Operation {
	if h.command.name == "" {
		return nil
	}
	return slices.DeleteFunc(h.guard.Git(h.command.argv()), func(op enforce.Operation) bool {
		return strings.Contains(op.Name+op.Branch, "*")
	})
}

// movers are the operations that can explain why a branch moves.
var movers = []string{"cherry-pick", "commit", "fetch", "merge", "pull", "rebase", "reset", "revert"}

func moves(operations []enforce.Operation, branch string) bool {
	return slices.ContainsFunc(operations, func(op enforce.Operation) bool {
		return op.Branch == branch && slices.Contains(movers, op.Name)
	})
}

// namedOr returns the command's operations, and name too if they do not explain why branch moves.
func (h *hook) namedOr(name, branch string) change {
	named := h.named()
	if moves(named, branch) {
		return change{operations: named, branch: branch}
	}
	return change{operations: append(named, h.operation(name, branch))}
}

func (h *hook) operation(name, branch string, forms ...string) enforce.Operation {
	return enforce.Operation{Name: name, Forms: forms, Branch: branch, Repository: h.checkout.Root, Directory: h.Dir}
}

func (h *hook) arg(i int) string {
	if i < len(h.args) {
		return h.args[i]
	}
	return ""
}

// inGitDir reports whether the checkout's git directory holds a state file such as MERGE_HEAD.
func (h *hook) inGitDir(name string) bool {
	_, err := os.Stat(filepath.Join(h.checkout.GitDir, name))
	return err == nil
}
