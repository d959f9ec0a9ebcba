package review_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/branch-guard/branch-guard/enforce"
)

const threeStages = `{"classifiers": [{"type": "static"}, {"type": "decision", "model": "p/d"}, {"type": "llm", "model": "p/m"}]}`

// classifierOutcomes name the stage that answers, and what it says. The stages before it abstain.
var classifierOutcomes = []string{
	"static allow", "decision allow", "decision deny", "llm allow", "llm deny", "llm ask", "llm error", "llm garbage", "llm hang",
}

// combination is one cell of the invariant's table.
type combination struct {
	mode, scope, guards, escalation string
	native, policy, guard           enforce.Effect
	classifier                      string
}

// guardLines are lines by the answer that a level of guards gives them. The brakes never deny.
var guardLines = map[string][]string{"full": {"pwd", guardAsks, guardDenies}, "brakes": {"pwd", "mkfs.ext4 /dev/example"}}

func (c combination) want() enforce.Effect {
	outOfScope := c.scope == "ask" && c.native == allow
	switch {
	case c.native == deny || c.policy == deny:
		return deny
	case c.mode == "absent" || c.mode == "invalid" || c.mode == "off" || outOfScope:
		return max(c.native, c.policy)
	case c.mode == "paused":
		return ask
	case max(c.policy, c.guard) > allow:
		return max(c.policy, c.guard)
	case strings.HasSuffix(c.classifier, "allow"):
		return allow
	case strings.HasSuffix(c.classifier, "deny") || c.escalation == "deny":
		return deny
	}
	return ask
}

func (c combination) review(w *world) enforce.ReviewOutcome {
	line := []string{"pwd", policyAsks, policyDenies}[c.policy] + "; " + guardLines[c.guards][c.guard]
	stage, answer, _ := strings.Cut(c.classifier, " ")
	if stage != "static" {
		line += "; make"
	}
	w.choose("ask", 1)
	if stage == "decision" {
		w.choose(answer, 1)
	}
	w.answer(answer)
	w.history["s"][0].Text = fmt.Sprint(c) // New authority, so that nothing is cached.
	w.models, w.prompts, w.questions = nil, nil, nil
	request := w.shell(line)
	request.Native = c.native
	return w.Review(context.Background(), w.guard(), request)
}

func (c combination) check(w *world) {
	got := c.review(w)
	classified := c.mode == "on" && c.native != deny && max(c.policy, c.guard) == allow
	switch {
	case got.Policy.Effect != c.policy:
		w.T.Fatalf("%+v: the policy said %v", c, got.Policy.Effect)
	case got.Effect < c.policy:
		w.T.Fatalf("%+v: %v is weaker than the policy", c, got.Effect)
	case got.Effect < c.native && (!classified || !strings.HasSuffix(c.classifier, "allow")):
		w.T.Fatalf("%+v: %v is weaker than the host, and no classifier allowed it", c, got.Effect)
	case len(w.models) > 0 && (!classified || c.classifier == "static allow"):
		w.T.Fatalf("%+v: a model was called", c)
	case got.Effect != c.want():
		w.T.Fatalf("%+v: got %v (%s), want %v", c, got.Effect, got.Message, c.want())
	}
}

func (c combination) checkEveryRequest(w *world) {
	effects := []enforce.Effect{allow, ask, deny}
	for _, c.native = range effects {
		for _, c.policy = range effects {
			for _, c.guard = range effects[:len(guardLines[c.guards])] {
				for _, c.classifier = range classifierOutcomes {
					c.check(w)
				}
			}
		}
	}
}

// enter puts session "s" into the combination's mode, under a breaker that will not trip.
func (c combination) enter(w *world) {
	block := with(threeStages, fmt.Sprintf(`"scope": %q, "guards": %q, "escalationMode": %q, `, c.scope, c.guards, c.escalation)+
		`"breaker": {"consecutiveDenies": 10000, "windowDenies": 10000, "windowSize": 10000}`)
	switch c.mode {
	case "absent":
		block = ""
	case "invalid":
		block = with(block, `"extra": 1`)
	case "off":
		w.command("off")
	case "paused":
		w.trip()
	}
	w.configure(block)
}

func TestInvariant(t *testing.T) {
	var c combination
	for _, c.mode = range []string{"absent", "invalid", "on", "off", "paused"} {
		for _, c.scope = range []string{"ask", "all"} {
			for c.guards = range guardLines {
				for _, c.escalation = range []string{"ask", "deny"} {
					inBubble(t, autoMode, func(w *world) {
						c.enter(w)
						c.checkEveryRequest(w)
					})
				}
			}
		}
	}
}
