// Package predict turns a request into the operations that it would do. It runs nothing.
package predict

import (
	"cmp"
	"slices"

	"github.com/branch-guard/branch-guard/enforce/internal/gitop"
	"github.com/branch-guard/branch-guard/enforce/internal/judge"
	"github.com/branch-guard/branch-guard/enforce/internal/op"
	"github.com/branch-guard/branch-guard/enforce/internal/policy"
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
}

// Weighed returns the answer for a request's operations, and the limit that cut their prediction short, if one did.
func (p Predictor) Weighed(request Request) (result judge.Result, limit string) {
	switch {
	case request.Line != "":
		return p.line(request.Line)
	case request.Git != nil:
		return p.Weigh(op.Certain(p.Git(request.Git)...)), ""
	case request.Operations != nil:
		return p.Weigh(p.known(request.Operations)), ""
	}
	return p.Weigh(p.Writes.Edits(slices.Concat(request.Edits, writes.ParsePatch(request.Patch)))...), ""
}

func (p Predictor) line(line string) (judge.Result, string) {
	spent := 0
	walk := func(switches gitop.Switches) (result judge.Result, limit string, trusted bool) {
		git, options := p.walk(p.Abs(p.Workdir), switches)
		options.Spent = spent
		trace := shell.Walk(line, options)
		spent += trace.Spent
		result = p.Weigh(slices.Concat(git.Calls, p.Writes.Calls(trace.Writes))...)
		if trace.Limit != "" {
			result.Effect = max(result.Effect, policy.Ask)
		}
		return result, trace.Limit, git.Trusted
	}
	result, limit, trusted := walk(gitop.Trust)
	// Only git can tell whether uncommitted changes obstruct a switch. A walk that passed a limit is not worth repeating.
	if trusted && limit == "" && result.Effect != policy.Deny {
		if doubted, _, _ := walk(gitop.Doubt); doubted.Effect > result.Effect {
			result, limit, _ = walk(gitop.Verify)
		}
	}
	return result, limit
}

// Git returns what one git invocation would do to the repository as it is now.
func (p Predictor) Git(argv []string) []op.Operation {
	git, options := p.walk(p.Dir, gitop.Trust)
	shell.Run(argv, options)
	if len(git.Calls) == 0 {
		return nil
	}
	return git.Calls[0].Alternatives[0]
}

// Trace lists all that a line might run, including what it is predicted to skip.
func (p Predictor) Trace(line string) *shell.Trace {
	_, options := p.walk(p.Abs(p.Workdir), gitop.Trust)
	options.ListAll = true
	return shell.Walk(line, options)
}

func (p Predictor) walk(dir string, switches gitop.Switches) (*gitop.Predictor, shell.Options) {
	git := &gitop.Predictor{Repos: p.Repos, Dir: p.Dir, Getenv: p.Env.Get, Switches: switches}
	return git, shell.Options{Dir: dir, Env: p.Env, Shell: cmp.Or(p.Shell, p.Env.Get("SHELL")), Program: git.Program, Paths: p.Repos.Resolver}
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
