package enforce

import (
	"github.com/branch-guard/branch-guard/enforce/internal/op"
	"github.com/branch-guard/branch-guard/enforce/internal/policy"
)

// Version is the release of this module and of the binary built from it.
const Version = "0.1.0"

// Effect is what happens to an operation. Effects are ordered, so max gives
// the stricter one. In text and JSON they read "allow", "ask" and "deny".
type Effect = policy.Effect

// The three effects, from the weakest to the strictest.
const (
	Allow = policy.Allow
	Ask   = policy.Ask
	Deny  = policy.Deny
)

// Operation is one thing that is about to be done to one branch.
type Operation = op.Operation

// Finding is the policy's answer for one operation.
type Finding struct {
	Operation
	Effect Effect `json:"effect"`
	// Rule is the part of the policy that decided, such as "branches.main.deny".
	Rule string `json:"rule"`
	// Source is the file that holds the rule; empty when there is no policy.
	Source string `json:"source"`
	// Unknown names what could not be known. Unknown parts of the other fields read "*".
	Unknown string `json:"unknown,omitempty"`
}

// Verdict is the answer for a whole command. Its JSON form is what check --json prints.
type Verdict struct {
	Effect Effect `json:"effect"`
	// Message explains an ask or a denial. It names no way round the guard, so an agent may read it.
	Message  string    `json:"message"`
	Findings []Finding `json:"operations"`
}
