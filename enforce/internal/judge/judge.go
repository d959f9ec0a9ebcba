package judge

import (
	"slices"
	"strings"

	"github.com/branch-guard/branch-guard/enforce/internal/op"
	"github.com/branch-guard/branch-guard/enforce/internal/policy"
	"github.com/branch-guard/branch-guard/enforce/internal/unknown"
)

// maxAlike bounds the findings of one call, which may push a hundred thousand branches.
const maxAlike = 100

// Finding is the policy's answer for one operation.
type Finding struct {
	op.Operation
	Effect policy.Effect `json:"effect"`
	// Rule is the part of the policy that decided, such as "branches.main.deny".
	Rule string `json:"rule"`
	// Source is the file that holds the rule; empty when there is no policy.
	Source string `json:"source"`
	// Unknown names what could not be known. Unknown parts of the other fields read "*".
	Unknown string `json:"unknown,omitempty"`
	// Message is the rule's own text for an ask or a denial.
	Message string `json:"message,omitempty"`
}

// Verdict is the answer for a whole request. Its JSON form is what check --json prints.
type Verdict struct {
	Effect policy.Effect `json:"effect"`
	// Message explains an ask or a denial. It names no way round the guard, so an agent may read it.
	Message  string    `json:"message"`
	Findings []Finding `json:"operations"`
	// Omitted counts the allowed operations that are left out of Findings, for being like a great many others.
	Omitted int `json:"omitted,omitempty"`
}

// Ruling is a finding whose unknown parts are still marked, with what its message needs.
type Ruling struct {
	Finding
	// Unlisted marks a denial for want of any list that holds the operation.
	Unlisted bool
	// Invalid is the fault of the source that decided.
	Invalid error
	// mildest is below Effect when an unknown part changes the answer.
	mildest policy.Effect
}

// Result is a verdict that still lacks its message, and the first ruling that gave it its effect.
type Result struct {
	Verdict
	Decisive Ruling
}

// Weigh gives the strictest answer of all calls.
func (g Gathered) Weigh(calls ...op.Call) Result {
	type key struct {
		text   string
		effect policy.Effect
	}
	result, seen := Result{Verdict: Verdict{Findings: []Finding{}}}, map[key]bool{}
	for _, call := range calls {
		rulings, omitted := g.weigh(call)
		result.Omitted += omitted
		for _, r := range rulings {
			f := r.Finding
			f.Operation = op.Shown(f.Operation)
			text := strings.Join(append([]string{f.Name, f.Branch, f.Repository, f.Directory, f.Remote, f.Tag, f.Path, f.Rule}, f.Forms...), "\x00")
			if !seen[key{text, f.Effect}] {
				seen[key{text, f.Effect}] = true
				result.Findings = append(result.Findings, f)
			}
			if r.Effect > result.Effect {
				result.Effect, result.Decisive = r.Effect, r
			}
		}
	}
	return result
}

// weigh judges one call. If every state and every rule that could apply agree, that is the answer; otherwise it asks.
func (g Gathered) weigh(call op.Call) (rulings []Ruling, omitted int) {
	mildest := policy.Deny
	for _, operations := range call.Alternatives {
		atLeast := policy.Allow
		for _, o := range operations {
			r := g[PlaceOf(&o)].Rule(o)
			atLeast = max(atLeast, r.mildest)
			switch {
			case r.Rule == "" && (o.ByName || o.Name == policy.Edit):
			case len(rulings) >= maxAlike && r.Effect == policy.Allow && r.Fault == nil && alike(r, rulings[len(rulings)-1]):
				omitted++
			default:
				rulings = append(rulings, r)
			}
		}
		mildest = min(mildest, atLeast)
	}
	for i := range rulings {
		r := &rulings[i]
		if r.Effect > r.mildest || r.Effect > mildest || r.Fault != nil {
			r.Unknown = whatIsUnknown(r.Operation)
			r.Effect = max(policy.Ask, min(r.mildest, mildest))
		}
		if denier := g[PlaceOf(&r.Operation)].AskDenier; r.Effect == policy.Ask && denier != "" {
			r.Effect, r.Rule, r.Source, r.Unlisted = policy.Deny, RuleAskDeny, denier, false
		}
	}
	return rulings, omitted
}

func alike(a, b Ruling) bool {
	return a.Name == b.Name && a.Rule == b.Rule && slices.Equal(a.Forms, b.Forms)
}

func whatIsUnknown(o op.Operation) string {
	switch {
	case o.Fault != nil:
		return "the state of the repository: " + o.Fault.Error()
	case unknown.In(o.Name):
		return "the git subcommand"
	case unknown.In(o.Repository):
		return "the directory that git runs in"
	case unknown.In(o.Branch) && o.Why != "":
		return "the branch that it acts on: " + o.Why
	case unknown.In(o.Branch):
		return "the branch that it acts on"
	case o.MaySync:
		return "whether it only syncs with the upstream"
	}
	if unknown.In(o.Remote + o.RemoteURL + o.Tag + o.Path) {
		return "which remote, tag or file it acts on"
	}
	return "which way the earlier commands go, and so where it acts"
}
