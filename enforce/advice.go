package enforce

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/branch-guard/branch-guard/enforce/internal/gitop"
	"github.com/branch-guard/branch-guard/enforce/internal/policy"
	"github.com/branch-guard/branch-guard/enforce/internal/shell"
	"github.com/branch-guard/branch-guard/enforce/internal/unknown"
)

const (
	placeholder  = "NAME"
	maxProposals = 16
)

// nextStep returns commands that get the work done somewhere that the policy allows, or nothing.
func (g *Guard) nextStep(r ruling) string {
	op := r.op
	if op.GitDir == "" || op.ByName || r.Unknown != "" || !slices.Contains(policy.Operations, op.Name) || slices.Contains(op.Forms, "delete") {
		return ""
	}
	head, err := g.repos.Reopen(op.GitDir).Head()
	if err != nil {
		return ""
	}
	publish := ""
	if op.Name == "push" {
		if publish = g.publishCommand(op); publish == "" {
			return ""
		}
		if !head.Detached && g.allowsOn(op, head.Branch) && g.allowsLine(op.Repository, publish) {
			return "push the branch that you are on: " + publish
		}
		publish = " && " + publish
	}
	for _, name := range g.branchProposals(op) {
		for _, create := range []string{"git switch -c ", "git checkout -b "} {
			if line := create + quote(name) + publish; g.allowsOn(op, name) && g.allowsLine(op.Repository, line) {
				return "work on a branch of your own: " + line
			}
		}
	}
	return ""
}

func (g *Guard) publishCommand(op Operation) string {
	remotes := g.checkout(g.repos.Reopen(op.GitDir)).config().Remotes()
	switch {
	case slices.Contains(remotes, "origin"):
		return "git push -u origin HEAD"
	case len(remotes) > 0:
		return "git push -u " + quote(remotes[0]) + " HEAD"
	}
	return ""
}

// branchProposals covers policies that allow work only on names such as feature/*.
func (g *Guard) branchProposals(op Operation) []string {
	names := []string{placeholder}
	for _, source := range g.sourcesFor(g.repos.Reopen(op.GitDir)) {
		if source.Policy == nil {
			continue
		}
		for _, rule := range source.Policy.Branches.All {
			if policy.IsGlob(rule.Key) && len(rule.Allow) > 0 && len(names) < maxProposals {
				names = append(names, strings.NewReplacer("**", placeholder, "*", placeholder).Replace(rule.Key))
			}
		}
	}
	return names
}

func (g *Guard) allowsOn(op Operation, branch string) bool {
	op.Branch = branch
	return g.rule(op).Effect == Allow
}

func (g *Guard) allowsLine(dir, line string) bool {
	if unknown.In(line) {
		return false
	}
	predictor := g.predictor(gitop.Trust)
	shell.Walk(line, g.walkOptions(dir, predictor))
	for _, call := range predictor.Calls {
		if slices.ContainsFunc(g.weigh(call), func(r ruling) bool { return r.Effect != Allow }) {
			return false
		}
	}
	return true
}

// quote returns a word that is safe to paste into a shell, or an unknown one if there is none.
func quote(word string) string {
	quoted, err := syntax.Quote(word, syntax.LangPOSIX)
	if err != nil {
		return unknown.Text
	}
	return quoted
}
