package enforce

import (
	"slices"
	"strings"

	oper "github.com/branch-guard/branch-guard/enforce/internal/op"

	"github.com/branch-guard/branch-guard/enforce/internal/policy"
	"github.com/branch-guard/branch-guard/enforce/internal/repo"
	"github.com/branch-guard/branch-guard/enforce/internal/unknown"
)

// Status is what the policy says in one place.
type Status struct {
	// Branch is empty when HEAD is detached, and * when it cannot be read.
	Branch string `json:"branch"`
	// Repository is empty outside a repository.
	Repository string `json:"repository"`
	// Findings has one entry for each operation, followed by the forms whose effect differs from it.
	Findings []Finding `json:"operations"`
}

// Status returns what is allowed, asked and denied in Dir.
func (g *Guard) Status() Status {
	here := g.here()
	status := Status{Branch: unknown.Show(here.Branch), Repository: here.Repository}
	judge := func(name string, forms ...string) Finding {
		here.Name, here.Forms = name, forms
		return g.weigh(oper.Call{Alternatives: [][]Operation{{here}}})[0].Finding
	}
	for _, name := range slices.Concat(policy.Operations, []string{policy.Fetch, policy.Pull, policy.Unguard}) {
		plain := judge(name)
		status.Findings = append(status.Findings, plain)
		for _, word := range policy.Forms {
			if form, ok := strings.CutPrefix(word, name+":"); ok {
				if narrowed := judge(name, form); narrowed.Effect != plain.Effect {
					status.Findings = append(status.Findings, narrowed)
				}
			}
		}
	}
	return status
}

// here returns an unnamed operation on the checked-out branch of Dir.
func (g *Guard) here() Operation {
	r, err := g.startRepo()
	op := g.standing(r)
	if err != nil && !repo.IsNotFound(err) {
		op.Branch, op.Fault = unknown.Text, err
	}
	return op
}

// standing returns an unnamed operation on the checked-out branch of r, which may be nil.
func (g *Guard) standing(r *repo.Repo) Operation {
	op := Operation{Directory: g.options.Dir}
	if r != nil {
		head, err := r.Head()
		op.GitDir, op.Repository, op.Branch, op.Fault = r.GitDir, r.Root, head.Branch, err
	}
	if op.Fault != nil {
		op.Branch = unknown.Text
	}
	return op
}
