// Package policy decides what one policy says about one operation. It reads nothing from outside.
package policy

import (
	"cmp"
	"slices"

	"github.com/branch-guard/branch-guard/enforce/internal/op"
	"github.com/branch-guard/branch-guard/enforce/internal/unknown"
)

// Policy is the default, branches and repos of one source. The zero Policy denies every mutation.
type Policy struct {
	Default  Rule
	Branches Rules
	Repos    Rules
}

// Rule is the three lists under one key.
type Rule struct {
	// Name is the rule's place in its file, such as "branches.main".
	Name             string
	Allow, Ask, Deny List
}

// Rules finds rules by key. The zero Rules is empty.
type Rules struct {
	// All is in the order of the file.
	All   []KeyedRule
	exact map[string]int
	globs []int
}

// KeyedRule is a rule with the branch, directory or glob that it is for.
type KeyedRule struct {
	Key string
	Rule
}

// Add appends a rule.
func (r *Rules) Add(key string, rule Rule) {
	if r.exact == nil {
		r.exact = map[string]int{}
	}
	if _, taken := r.exact[key]; taken || IsGlob(key) {
		// Two spellings of one directory are weighed like two globs.
		r.globs = append(r.globs, len(r.All))
	} else {
		r.exact[key] = len(r.All)
	}
	r.All = append(r.All, KeyedRule{key, rule})
}

// matching returns the rules of the first name that has an exact key, or else every glob that fits a name.
func (r *Rules) matching(names ...string) []Rule {
	var rules []Rule
	fits := func(glob string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return name != "" && matchGlob(glob, name) })
	}
	for _, name := range names {
		if i, ok := r.exact[name]; ok {
			rules, fits = []Rule{r.All[i].Rule}, func(key string) bool { return key == name }
			break
		}
	}
	for _, i := range r.globs {
		if fits(r.All[i].Key) {
			rules = append(rules, r.All[i].Rule)
		}
	}
	return rules
}

// Query is an operation, parts of which may be unknown, and what the disk says of its place.
type Query struct {
	op.Operation
	// Directories are the paths that a repos key may match, the most specific first.
	Directories []string
	// Existing marks the names that an unknown Branch cannot have.
	Existing map[string]bool
}

// Decision is an effect and the list that gave it.
type Decision struct {
	Effect Effect
	// Rule names the list, such as "branches.main.allow"; empty when the operation passes without one.
	Rule string
	// Unlisted marks a denial for want of any list that holds the operation.
	Unlisted bool
}

// Decide returns the mildest and the strictest answer that q can get. They differ only when part of q is unknown.
func (p *Policy) Decide(q *Query) (mildest, strictest Decision) {
	var decisions []Decision
	repoRules := p.Repos.matching(q.Directories...)
	for _, rules := range p.branchChoices(q) {
		switch {
		case q.ByName && rules == nil:
			decisions = append(decisions, Decision{})
		case repoRules != nil:
			decisions = append(decisions, p.strictest(q, repoRules))
		default:
			decisions = append(decisions, p.strictest(q, rules))
		}
	}
	if unknown.In(q.Repository) {
		for _, rule := range p.Repos.All {
			decisions = append(decisions, p.decide(q, &rule.Rule))
		}
	}
	return slices.MinFunc(decisions, byEffect), slices.MaxFunc(decisions, byEffect)
}

func byEffect(a, b Decision) int { return cmp.Compare(a.Effect, b.Effect) }

// branchChoices returns each set of branch rules that could apply; nil stands for none.
func (p *Policy) branchChoices(q *Query) [][]Rule {
	if !unknown.In(q.Branch) {
		return [][]Rule{p.Branches.matching(q.Branch)}
	}
	choices := [][]Rule{nil}
	for _, rule := range p.Branches.All {
		if mayMatch(rule.Key, q.Branch) && !q.Existing[rule.Key] {
			choices = append(choices, []Rule{rule.Rule})
		}
	}
	return choices
}

func (p *Policy) strictest(q *Query, rules []Rule) Decision {
	if rules == nil {
		return p.decide(q, &p.Default)
	}
	decisions := make([]Decision, len(rules))
	for i := range rules {
		decisions[i] = p.decide(q, &rules[i])
	}
	return slices.MaxFunc(decisions, byEffect)
}

// decide resolves one rule over the default: allow and ask replace, deny adds.
func (p *Policy) decide(q *Query, rule *Rule) Decision {
	for _, owner := range []*Rule{&p.Default, rule} {
		if owner.Deny.has(q) {
			return Decision{Effect: Deny, Rule: owner.list("deny")}
		}
	}
	asker, allower := rule, rule
	if rule.Ask == nil {
		asker = &p.Default
	}
	if rule.Allow == nil {
		allower = &p.Default
	}
	allowed := allower.Allow.has(q)
	switch {
	// An inherited form only tightens, or a force push would ask where a plain one is denied.
	case asker.Ask.hasName(q.Name), asker.Ask.hasForm(q) && (allowed || asker == rule):
		return Decision{Effect: Ask, Rule: asker.list("ask")}
	case allowed:
		return Decision{Effect: Allow, Rule: allower.list("allow")}
	case q.Name == Pull || q.Name == Fetch:
		return Decision{}
	case q.Name == Unguard:
		return Decision{Effect: Ask, Rule: Unguard}
	}
	return Decision{Effect: Deny, Rule: allower.list("allow"), Unlisted: true}
}

func (r *Rule) list(name string) string { return cmp.Or(r.Name, "default") + "." + name }
