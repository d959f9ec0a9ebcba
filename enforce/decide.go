package enforce

import (
	"github.com/branch-guard/branch-guard/enforce/internal/advice"
	"github.com/branch-guard/branch-guard/enforce/internal/judge"
	"github.com/branch-guard/branch-guard/enforce/internal/message"
	"github.com/branch-guard/branch-guard/enforce/internal/op"
	"github.com/branch-guard/branch-guard/enforce/internal/policy"
	"github.com/branch-guard/branch-guard/enforce/internal/repo"
)

// Decide judges a request: it predicts the operations, gathers their policies, weighs them and explains the result.
// It runs nothing and stores nothing.
func (g *Guard) Decide(request Request) Verdict {
	result, limit := g.predictor.Weighed(request)
	switch {
	case limit != "" && result.Effect != Deny:
		start, _ := g.workspace.Start()
		rules := g.sources.RulesFor(new(g.workspace.OnHead(start, "")))
		result.Effect, result.Message = message.Unjudged(limit, rules.AskDenier, g.options.actor())
	case result.Effect != Allow:
		result.Message = message.Explain(result.Decisive, advice.Adviser{Predictor: g.predictor, Sources: g.sources}.Next(result.Decisive))
	}
	return result.Verdict
}

func (g *Guard) weigh(calls ...op.Call) judge.Result {
	return g.sources.Gather(calls...).Weigh(calls...)
}

func (g *Guard) listsEdit(r *repo.Repo) bool {
	return g.sources.Any(r, func(p *policy.Policy) bool { return p.ListsEdit })
}

// Command is Decide for a shell command line.
func (g *Guard) Command(line string) Verdict { return g.Decide(Request{Line: line}) }

// Edit is Decide for a tool's writes to paths, which may be relative to Dir or start with ~.
func (g *Guard) Edit(paths ...string) Verdict { return g.Decide(editsOf(paths)) }

func editsOf(paths []string) (request Request) {
	for _, path := range paths {
		request.Edits = append(request.Edits, Edit{Path: path})
	}
	return request
}

// Judge is Decide for operations that are already known, as in a git hook.
func (g *Guard) Judge(operations ...Operation) Verdict {
	return g.Decide(Request{Operations: operations})
}

// Git returns what one git invocation would do to the repository as it is now. argv starts with "git".
// What git would start in turn, such as the commands of rebase --exec, is left out.
func (g *Guard) Git(argv []string) []Operation {
	operations := g.predictor.Git(argv)
	for i, o := range operations {
		operations[i] = op.Shown(o)
	}
	return operations
}
