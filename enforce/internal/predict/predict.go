// Package predict turns a request into the operations that it would do. It changes nothing.
package predict

import (
	"cmp"
	"slices"

	"github.com/branch-guard/branch-guard/enforce/internal/forge"
	"github.com/branch-guard/branch-guard/enforce/internal/gitop"
	"github.com/branch-guard/branch-guard/enforce/internal/host"
	"github.com/branch-guard/branch-guard/enforce/internal/jj"
	"github.com/branch-guard/branch-guard/enforce/internal/judge"
	"github.com/branch-guard/branch-guard/enforce/internal/mcp"
	"github.com/branch-guard/branch-guard/enforce/internal/op"
	"github.com/branch-guard/branch-guard/enforce/internal/policy"
	"github.com/branch-guard/branch-guard/enforce/internal/proc"
	"github.com/branch-guard/branch-guard/enforce/internal/repo"
	"github.com/branch-guard/branch-guard/enforce/internal/shell"
	"github.com/branch-guard/branch-guard/enforce/internal/unknown"
	"github.com/branch-guard/branch-guard/enforce/internal/workspace"
	"github.com/branch-guard/branch-guard/enforce/internal/writes"
)

// Predictor predicts the requests of one workspace.
type Predictor struct {
	*workspace.Workspace
	// Workdir is where a line runs: relative to Dir, absolute, or starting with ~. Shell is what runs it.
	Workdir, Shell string
	Writes         writes.Reader
	// Weigh judges calls. A prediction that costs a process is made only when the answer depends on it.
	Weigh func(calls ...op.Call) judge.Result
	// HasPolicy is gitop's.
	HasPolicy func(r *repo.Repo, user bool) bool
}

// Weighed returns the answer for a request's operations, and the limit that cut their prediction short, if one did.
func (p Predictor) Weighed(request Request) (result judge.Result, limit string) {
	switch {
	case request.Line != "":
		return p.walked(func(options shell.Options) *shell.Trace { return shell.Walk(request.Line, options) })
	case request.Tool != nil:
		return p.tool(*request.Tool)
	case request.Git != nil:
		return p.Weigh(op.Certain(p.Git(request.Git)...)), ""
	case request.Operations != nil:
		return p.Weigh(p.known(request.Operations)), ""
	}
	return p.Weigh(p.Writes.Edits(slices.Concat(request.Edits, writes.ParsePatch(request.Patch)))...), ""
}

// tool judges the call of an MCP tool as the command that does the same.
func (p Predictor) tool(call ToolCall) (judge.Result, string) {
	name, argv := mcp.Command(call.Name, call.Input)
	if argv == nil {
		return p.Weigh(), ""
	}
	if len(argv) > 2 && argv[1] == "-C" {
		argv[2] = p.Abs(argv[2])
	}
	weigh := p.Weigh
	p.Weigh = func(calls ...op.Call) judge.Result { return weigh(byTool(calls, name)...) }
	return p.walked(func(options shell.Options) *shell.Trace { return shell.Run(argv, options) })
}

// byTool marks operations as a tool's. Its name replaces that of any program but git.
func byTool(calls []op.Call, name string) []op.Call {
	for _, call := range calls {
		for _, operations := range call.Alternatives {
			for i := range operations {
				operations[i].Tool = name
				if operations[i].Program != "" {
					operations[i].Program = name
				}
			}
		}
	}
	return calls
}

// walked weighs what a walk finds. It walks again when the answer depends on what only a forge or git can tell.
func (p Predictor) walked(start func(shell.Options) *shell.Trace) (judge.Result, string) {
	spent, others := 0, p.otherTools()
	walk := func(switches gitop.Switches) (result judge.Result, limit string, trusted bool) {
		git, options := p.walk(p.Abs(p.Workdir), switches, others)
		options.Spent = spent
		trace := start(options)
		spent += trace.Spent
		p.Writes.Around = git.Around
		result = p.Weigh(slices.Concat(git.Calls, p.Writes.Calls(trace.Writes))...)
		if trace.Limit != "" {
			result.Effect = max(result.Effect, policy.Ask)
		}
		return result, trace.Limit, git.Trusted
	}
	// A walk that passed a limit is not worth repeating.
	result, limit, trusted := walk(gitop.Trust)
	if limit == "" && others.forges.Needed(result.Findings) {
		result, limit, trusted = walk(gitop.Trust)
	}
	// Only git can tell whether uncommitted changes obstruct a switch.
	if trusted && limit == "" && result.Effect != policy.Deny {
		if doubted, _, _ := walk(gitop.Doubt); doubted.Effect > result.Effect {
			result, limit, _ = walk(gitop.Verify)
		}
	}
	return result, limit
}

// Git returns what one git invocation would do to the repository as it is now.
func (p Predictor) Git(argv []string) []op.Operation {
	git, options := p.walk(p.Dir, gitop.Trust, p.otherTools())
	shell.Run(argv, options)
	if len(git.Calls) == 0 {
		return nil
	}
	return git.Calls[0].Alternatives[0]
}

// Trace lists all that a line might run, including what it is predicted to skip.
func (p Predictor) Trace(line string) *shell.Trace {
	_, options := p.walk(p.Abs(p.Workdir), gitop.Trust, p.otherTools())
	options.ListAll = true
	return shell.Walk(line, options)
}

func (p Predictor) walk(dir string, switches gitop.Switches, others *otherTools) (*gitop.Predictor, shell.Options) {
	git := &gitop.Predictor{Repos: p.Repos, Dir: p.Dir, Getenv: p.Env.Get, Switches: switches, HasPolicy: p.HasPolicy}
	program := func(started proc.Process) (proc.Status, bool) { return others.program(started, git) }
	return git, shell.Options{Dir: dir, Env: p.Env, Shell: cmp.Or(p.Shell, p.Env.Get("SHELL")), Program: program, Paths: p.Repos.Resolver}
}

// otherTools keeps what forges and jj have answered, from one walk of a request to the next.
type otherTools struct {
	forges forge.Lookup
	jj     jj.Asker
}

func (p Predictor) otherTools() *otherTools {
	return &otherTools{forges: forge.Lookup{Workspace: p.Workspace}, jj: jj.Asker{Env: p.Env}}
}

// program predicts a program if it is one that moves branches or applies an edit.
func (t *otherTools) program(p proc.Process, git *gitop.Predictor) (proc.Status, bool) {
	if status, known := git.Program(p); known {
		return status, true
	}
	if status, known := writes.ApplyPatch(p); known {
		return status, true
	}
	if host.RemovesPlugin(p.Name(), p.Argv()[1:]) {
		return git.Unguards(p, "the branch-guard plugin of "+p.Name()), true
	}
	if p.Name() == "jj" {
		return jj.Program(p, git, &t.jj), true
	}
	return forge.Program(p, git, &t.forges)
}

// known finds the repositories of operations that a caller has named.
func (p Predictor) known(operations []op.Operation) op.Call {
	operations = slices.Clone(operations)
	for i := range operations {
		o := &operations[i]
		o.Name, o.Branch, o.Tag = unknown.Hide(o.Name), unknown.Hide(o.Branch), unknown.Hide(o.Tag)
		o.GitDir, o.Fresh, o.MaySync, o.Fault = "", false, false, nil
		if o.Repository == "*" {
			o.Repository = unknown.Text
			continue
		}
		r, err := p.Start()
		if o.Repository != "" && (err != nil || r.Root != o.Repository) {
			r, err = p.Repos.Find(o.Repository)
		}
		if err == nil {
			o.GitDir, o.Repository = r.GitDir, r.Root
		} else if !repo.IsNotFound(err) {
			o.Fault = err
		}
	}
	return op.Certain(operations...)
}
