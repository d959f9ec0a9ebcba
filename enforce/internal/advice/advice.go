// Package advice finds a next step that the policy allows, and that git takes in the state that the checkout is in.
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
	"github.com/branch-guard/branch-guard/enforce/internal/unknown"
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

// Next says how to get the work done in a way that the policy allows, or nothing. Commands come last, after a colon.
func (a Adviser) Next(r judge.Ruling) string {
	if step, isTool := a.toolStep(r); isTool {
		return step
	}
	o := r.Operation
	switch {
	case o.Fault != nil:
		return ""
	case r.Unknown != "":
		return makeKnown(o)
	case !slices.Contains(policy.Operations, o.Name) && o.Name != policy.Edit, o.Deletes != "", slices.Contains(o.Forms, "delete"):
		return ""
	case slices.Contains(o.Forms, "no-verify") && a.allows(without(o, "no-verify")):
		return "run it without --no-verify, and mend what the hooks report"
	}
	if place := a.checkoutOf(o); place != nil {
		return place.step()
	}
	if o.Branch != "" && !o.ByName && !o.Foreign && a.allowsOn(o, placeholder) {
		return "in the new checkout, first make a branch of your own with git switch -c " + placeholder
	}
	return ""
}

// makeKnown says how to spell a command so that it needs no guess.
func makeKnown(o op.Operation) string {
	switch {
	case unknown.In(o.Name):
		return "write the git subcommand out, so that it is known"
	case unknown.In(o.Repository):
		return "write the directory out, so that it is known"
	case unknown.In(o.Branch + o.Tag + o.Remote + o.Path):
		return "write the name out, so that it is known; if an earlier command decides it, run that one by itself first"
	}
	return "run the earlier commands by themselves first, so that the branch is known"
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

func without(o op.Operation, form string) op.Operation {
	o.Forms = slices.DeleteFunc(slices.Clone(o.Forms), func(other string) bool { return other == form })
	return o
}

func (a Adviser) allows(o op.Operation) bool {
	return a.Sources.RulesFor(&o).Rule(o).Effect == policy.Allow
}

func (a Adviser) allowsOn(o op.Operation, branch string) bool {
	o.Branch = branch
	return a.allows(o)
}

// allowsLine judges a step where it will be typed. Steps are plain enough for any shell to read as bash does.
func (a Adviser) allowsLine(line string) bool {
	if message.Printable(line) != line {
		return false
	}
	a.Shell = "bash"
	result, _ := a.Weighed(predict.Request{Line: line})
	return result.Effect == policy.Allow
}
