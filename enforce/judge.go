package enforce

import (
	"slices"
	"strings"

	oper "github.com/branch-guard/branch-guard/enforce/internal/op"

	"github.com/branch-guard/branch-guard/enforce/internal/config"
	"github.com/branch-guard/branch-guard/enforce/internal/policy"
	"github.com/branch-guard/branch-guard/enforce/internal/repo"
	"github.com/branch-guard/branch-guard/enforce/internal/unknown"
)

// Rules that are not a list in a file.
const (
	ruleInvalid  = "invalid policy"
	ruleNoPolicy = "no policy"
	ruleAskDeny  = `"ask": "deny"`
)

// ruling is a finding with what its message needs.
type ruling struct {
	Finding
	op Operation
	// mildest is below Effect when an unknown part changes the answer.
	mildest  Effect
	unlisted bool
	invalid  error
}

// Judge gives the verdict on operations that are already known, as in a git hook.
// An empty Repository means the checkout of Dir, and * in a Name or Branch stands for unknown text.
func (g *Guard) Judge(operations ...Operation) Verdict {
	ops := make([]Operation, len(operations))
	for i, op := range operations {
		ops[i] = g.internal(op)
	}
	return g.verdict([]oper.Call{{Alternatives: [][]Operation{ops}}}, "")
}

func (g *Guard) internal(op Operation) Operation {
	in := Operation{
		Name: unknown.Hide(op.Name), Forms: op.Forms, Branch: unknown.Hide(op.Branch),
		Repository: op.Repository, Directory: op.Directory, ByName: op.ByName,
	}
	r, err := g.startRepo()
	if op.Repository == "*" {
		in.Repository = unknown.Text
		return in
	} else if op.Repository != "" && (err != nil || r.Root != op.Repository) {
		r, err = g.repos.Find(op.Repository)
	}
	if err == nil {
		in.GitDir, in.Repository = r.GitDir, r.Root
	} else if !repo.IsNotFound(err) {
		in.Fault = err
	}
	return in
}

func public(op Operation) Operation {
	return Operation{
		Name: unknown.Show(op.Name), Forms: op.Forms, Branch: unknown.Show(op.Branch),
		Repository: unknown.Show(op.Repository), Directory: unknown.Show(op.Directory), ByName: op.ByName,
	}
}

// verdict weighs every call. limit names what cut the walk short, if anything did.
func (g *Guard) verdict(calls []oper.Call, limit string) Verdict {
	v := Verdict{Findings: []Finding{}}
	var worst ruling
	seen := map[findingKey]bool{}
	for _, call := range calls {
		for _, r := range g.weigh(call) {
			if key := keyOf(r.Finding); !seen[key] {
				seen[key] = true
				v.Findings = append(v.Findings, r.Finding)
			}
			if r.Effect > v.Effect {
				v.Effect, worst = r.Effect, r
			}
		}
	}
	switch {
	case limit != "" && v.Effect != Deny:
		v.Effect, v.Message = g.unjudged(limit)
	case v.Effect != Allow:
		v.Message = g.explain(worst)
	}
	return v
}

type findingKey struct {
	text   string
	effect Effect
}

func keyOf(f Finding) findingKey {
	return findingKey{strings.Join(append([]string{f.Name, f.Branch, f.Repository, f.Directory, f.Rule}, f.Forms...), "\x00"), f.Effect}
}

// weigh judges one call. If every state and every rule that could apply agree, that is the answer; otherwise it asks.
func (g *Guard) weigh(call oper.Call) []ruling {
	var rulings []ruling
	mildest := Deny
	for _, ops := range call.Alternatives {
		atLeast := Allow
		for _, op := range ops {
			r := g.rule(op)
			atLeast = max(atLeast, r.mildest)
			if !op.ByName || r.Rule != "" {
				rulings = append(rulings, r)
			}
		}
		mildest = min(mildest, atLeast)
	}
	for i := range rulings {
		r := &rulings[i]
		if r.Effect > r.mildest || r.Effect > mildest || r.op.Fault != nil {
			r.Unknown = whatIsUnknown(r.op)
			r.Effect = max(Ask, min(r.mildest, mildest))
		}
		if r.Effect != Ask {
			continue
		}
		if source, ok := g.askDenier(g.repos.Reopen(r.op.GitDir)); ok {
			r.Effect, r.Rule, r.Source, r.unlisted = Deny, ruleAskDeny, source.Path, false
		}
	}
	return rulings
}

func whatIsUnknown(op Operation) string {
	switch {
	case op.Fault != nil:
		return "the state of the repository: " + op.Fault.Error()
	case unknown.In(op.Name):
		return "the git subcommand"
	case unknown.In(op.Repository):
		return "the directory that git runs in"
	case unknown.In(op.Branch):
		return "the branch that it acts on"
	case op.MaySync:
		return "whether it only syncs with the upstream"
	}
	return "which way the earlier commands go, and so where it acts"
}

func (g *Guard) applying(r *repo.Repo) (sources []config.Source, exempt bool) {
	sources = slices.DeleteFunc(g.sourcesFor(r), func(source config.Source) bool {
		skipped := g.options.Person && source.AgentsOnly
		exempt = exempt || (skipped && source.Binds())
		return skipped
	})
	return sources, exempt
}

func (g *Guard) askDenier(r *repo.Repo) (config.Source, bool) {
	sources, _ := g.applying(r)
	for _, source := range sources {
		if source.AskDenies {
			return source, true
		}
	}
	return config.Source{}, false
}

// rule resolves each source alone and keeps the strictest answer.
func (g *Guard) rule(op Operation) ruling {
	result := ruling{Finding: Finding{Operation: public(op)}, op: op}
	sources, exempt := g.applying(g.repos.Reopen(op.GitDir))
	sources = slices.DeleteFunc(sources, func(source config.Source) bool { return !source.Binds() })
	if len(sources) == 0 && !exempt {
		sources = []config.Source{{}}
	}
	for _, source := range sources {
		mildest, strictest := g.decide(source, op)
		result.mildest = max(result.mildest, mildest.Effect)
		if strictest.Effect > result.Effect || result.Rule == "" || (source.Err != nil && strictest.Effect == Deny) {
			result.Effect, result.Rule, result.Source = strictest.Effect, strictest.Rule, source.Path
			result.unlisted, result.invalid = strictest.Unlisted, source.Err
		}
	}
	return result
}

func (g *Guard) decide(source config.Source, op Operation) (mildest, strictest policy.Decision) {
	rules := &policy.Policy{}
	if source.Policy != nil {
		rules = g.located(source.Policy)
	}
	query := g.query(op, source)
	if !unknown.In(op.Name) {
		mildest, strictest = rules.Decide(query)
		if op.MaySync {
			query.Name = policy.Pull
			if sync, _ := rules.Decide(query); sync.Effect < mildest.Effect {
				mildest = sync
			}
		}
	} else {
		// It may be a read, so mildest stays at allow.
		for _, query.Name = range policy.Operations {
			if _, decision := rules.Decide(query); decision.Effect >= strictest.Effect {
				strictest = decision
			}
		}
	}
	if strictest.Unlisted && source.Err != nil {
		strictest.Rule = ruleInvalid
	} else if strictest.Unlisted && source.Policy == nil {
		strictest.Rule = ruleNoPolicy
	}
	return mildest, strictest
}

func (g *Guard) query(op Operation, source config.Source) policy.Query {
	query := policy.Query{
		Name: op.Name, Forms: op.Forms, Branch: op.Branch, AnyRepository: unknown.In(op.Repository),
		// With no valid policy there is no telling which branches it would have named.
		ByName: op.ByName && source.Policy != nil,
	}
	if source.Policy != nil && len(source.Policy.Repos.All) > 0 && !query.AnyRepository {
		if op.Repository != "" {
			query.Directories = g.directories(op.Repository)
		} else {
			query.Directories = g.directories(g.repos.Real(op.Directory))
		}
	}
	if op.Fresh && op.GitDir != "" {
		query.Taken = func(branch string) bool {
			id, _ := g.repos.Reopen(op.GitDir).Resolve(repo.Heads + branch)
			return id != ""
		}
	}
	return query
}
