// Package advice finds a next step that the policy allows.
package advice

import (
	"slices"
	"strings"

	"github.com/branch-guard/branch-guard/enforce/internal/judge"
	"github.com/branch-guard/branch-guard/enforce/internal/message"
	"github.com/branch-guard/branch-guard/enforce/internal/op"
	"github.com/branch-guard/branch-guard/enforce/internal/policy"
	"github.com/branch-guard/branch-guard/enforce/internal/predict"
	"github.com/branch-guard/branch-guard/enforce/internal/sources"
)

const (
	placeholder  = "NAME"
	maxProposals = 16
)

// Adviser tries steps out on the policy.
type Adviser struct {
	predict.Predictor
	Sources *sources.Finder
}

// Next returns commands that get the work done somewhere that the policy allows, or nothing.
func (a Adviser) Next(r judge.Ruling) string {
	if step, isTool := a.toolStep(r); isTool {
		return step
	}
	o := r.Operation
	if o.GitDir == "" || o.ByName || r.Unknown != "" || !slices.Contains(policy.Operations, o.Name) || slices.Contains(o.Forms, "delete") {
		return ""
	}
	head, err := a.Repos.Reopen(o.GitDir).Head()
	if err != nil {
		return ""
	}
	publish := ""
	if o.Name == "push" {
		publish = a.publishCommand(o)
		if publish == "" {
			return ""
		}
		if !head.Detached && a.allowsOn(o, head.Branch) && a.allowsLine(o.Repository, publish) {
			return "push the branch that you are on: " + publish
		}
		publish = " && " + publish
	}
	for _, name := range a.branchProposals(o) {
		for _, create := range []string{"git switch -c ", "git checkout -b "} {
			if line := create + message.Quote(name) + publish; a.allowsOn(o, name) && a.allowsLine(o.Repository, line) {
				return "work on a branch of your own: " + line
			}
		}
	}
	return ""
}

func (a Adviser) publishCommand(o op.Operation) string {
	remotes := a.Config(a.Repos.Reopen(o.GitDir)).Remotes()
	switch {
	case slices.Contains(remotes, "origin"):
		return "git push -u origin HEAD"
	case len(remotes) > 0:
		return "git push -u " + message.Quote(remotes[0]) + " HEAD"
	}
	return ""
}

// branchProposals covers policies that allow work only on names such as feature/*.
func (a Adviser) branchProposals(o op.Operation) []string {
	names := []string{placeholder}
	for _, source := range a.Sources.RulesFor(&o).Sources {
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

func (a Adviser) allowsOn(o op.Operation, branch string) bool {
	o.Branch = branch
	return a.Sources.RulesFor(&o).Rule(o).Effect == policy.Allow
}

func (a Adviser) allowsLine(dir, line string) bool {
	if message.Printable(line) != line {
		return false
	}
	a.Workdir = dir
	result, _ := a.Weighed(predict.Request{Line: line})
	return result.Effect == policy.Allow
}
