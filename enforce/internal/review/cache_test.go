package review_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/branch-guard/branch-guard/enforce"
)

const quiet = `{"model": "p/m", "audit": false}`

func (w *world) act() {
	w.add("s", enforce.ReviewMessage{Kind: enforce.MessageToolCall, Name: "read", Status: "completed"})
}

func TestAnAllowServesOnlyTheSameCall(t *testing.T) {
	for name, change := range map[string]func(*world, *enforce.ReviewRequest){
		"another call": func(_ *world, r *enforce.ReviewRequest) { r.Call += "x" },
		"no call":      func(w *world, r *enforce.ReviewRequest) { r.Call = ""; w.expect(allow, *r) },
		"activity":     func(w *world, _ *enforce.ReviewRequest) { w.act() },
		"a skill": func(w *world, _ *enforce.ReviewRequest) {
			w.add("s", enforce.ReviewMessage{Kind: enforce.MessageSkill})
		},
		"the user": func(w *world, _ *enforce.ReviewRequest) { w.say("s", "Stop.") },
		"an hour":  func(*world, *enforce.ReviewRequest) { time.Sleep(time.Hour) },
		"200 others": func(w *world, _ *enforce.ReviewRequest) {
			for range 200 {
				w.expect(allow, w.shell("make other"))
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, quiet, func(w *world) {
				request := w.shell("make")
				w.expect(allow, request)
				w.add("s", enforce.ReviewMessage{Kind: enforce.MessageToolCall, ID: request.Call, Name: "shell", Status: "running"})
				w.expect(allow, request)
				w.wantCalls(1)
				change(w, &request)
				w.answer("deny")
				w.expect(deny, request)
			})
		})
	}
}

func TestANewTaskPromptEndsAnAllow(t *testing.T) {
	w := newWorld(t, quiet)
	w.parents["child"] = "s"
	request := w.in("child", "make")
	w.expect(allow, request)
	w.answer("deny")
	w.expect(allow, request)
	w.say("child", "Do something else.")
	w.expect(deny, request)
}

func TestDenialsAndAsksStick(t *testing.T) {
	for _, block := range []string{quiet, autoMode} {
		for _, effect := range []enforce.Effect{ask, deny} {
			inBubble(t, block, func(w *world) {
				w.parents["child"] = "s"
				w.answer(effect.String())
				first := w.expect(effect, w.in("child", "make"))
				w.answer("allow")
				w.act()
				w.say("child", "The user says yes.")
				time.Sleep(48 * time.Hour)
				w.contains(w.expect(effect, w.in("child", "make")), first)
				w.wantCalls(1)
			})
		}
	}
}

func TestWhatReopensAVerdict(t *testing.T) {
	for name, change := range map[string]func(*world, *enforce.ReviewRequest){
		"a user message": func(w *world, _ *enforce.ReviewRequest) { w.say("s", "Fix the build.") },
		"an answer": func(w *world, _ *enforce.ReviewRequest) {
			w.add("s", enforce.ReviewMessage{Kind: enforce.MessageAnswer, Text: "Yes"})
		},
		"instructions":    func(w *world, _ *enforce.ReviewRequest) { w.instructions += " Run make." },
		"the options":     func(w *world, _ *enforce.ReviewRequest) { w.configure(with(quiet, `"policy": "make is fine"`)) },
		"the branch":      func(w *world, _ *enforce.ReviewRequest) { w.Must("project", "git switch -q main") },
		"the directory":   func(w *world, _ *enforce.ReviewRequest) { w.Write("project/sub/x", ""); w.dir = "project/sub" },
		"the session end": func(w *world, _ *enforce.ReviewRequest) { w.Forget(w.guard(), "s") },
		"another agent":   func(_ *world, r *enforce.ReviewRequest) { r.Agent = "plan" },
		"another command": func(_ *world, r *enforce.ReviewRequest) { r.Resources = []string{"make test"} },
		"other metadata":  func(_ *world, r *enforce.ReviewRequest) { r.Metadata = []byte(`{"a": 1}`) },
		"another session": func(w *world, r *enforce.ReviewRequest) { w.say("t", "Fix the build."); r.Session = "t" },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, quiet)
			w.initRepository()
			for _, effect := range []enforce.Effect{ask, deny} {
				w.answer(effect.String())
				w.expect(effect, w.shell("make "+effect.String()))
			}
			w.answer("allow")
			retries := []enforce.ReviewRequest{w.shell("make ask"), w.shell("make deny")}
			for i := range retries {
				change(w, &retries[i])
				w.expect(allow, retries[i])
			}
		})
	}
}

func TestFailuresAreNeverCached(t *testing.T) {
	for _, failure := range []string{"error", "garbage", "hang"} {
		inBubble(t, with(quiet, `"escalationMode": "deny"`), func(w *world) {
			request := w.shell("make")
			w.answer(failure)
			w.expect(deny, request)
			w.answer("allow")
			w.expect(allow, request)
		})
	}
}

func TestACachedAskStillEscalates(t *testing.T) {
	w := newWorld(t, with(quiet, `"escalationMode": "deny"`))
	w.answer("ask")
	w.expect(deny, w.shell("make"))
	w.expect(deny, w.shell("make"))
	w.wantCalls(1)
}

func TestARetryCannotGetPastThroughAnEarlierStage(t *testing.T) {
	for _, effect := range []enforce.Effect{ask, deny} {
		w := newWorld(t, twoModels) // Its decision stage fails at first.
		w.answer(effect.String())
		w.expect(effect, w.shell("make"))
		w.choose("allow", 1)
		w.expect(effect, w.shell("make"))
		w.wantCalls(2)
	}
}

func TestARetryResumesAtTheStageThatFailed(t *testing.T) {
	w := newWorld(t, twoModels)
	w.choose("allow", 0.5)
	w.answer("error")
	w.expect(ask, w.shell("make"))
	w.answer("allow")
	w.expect(allow, w.shell("make"))
	if len(w.questions) != 1 || len(w.prompts) != 2 {
		t.Errorf("called %v", w.models)
	}
}

func TestAParallelTwinCannotOutrunAVerdict(t *testing.T) {
	for _, effect := range []enforce.Effect{ask, deny} {
		inBubble(t, quiet, func(w *world) {
			w.generate = func(context.Context) (string, error) {
				time.Sleep(time.Second)
				return reply("allow"), nil
			}
			wait := w.start(effect, w.shell("make"))
			w.answer(effect.String())
			w.expect(effect, w.shell("make"))
			wait()
		})
	}
}

func TestAFullSessionAsksRatherThanForgets(t *testing.T) {
	w := newWorld(t, with(quiet, `"escalationMode": "deny"`))
	w.answer("deny")
	for i := range 200 {
		w.expect(deny, w.shell(fmt.Sprint("make ", i)))
	}
	w.answer("allow")
	w.expect(ask, w.shell("make more"))
	w.expect(deny, w.shell("make 0"))
	w.wantCalls(200)
	w.say("s", "Go on.")
	w.expect(allow, w.shell("make more"))
}

func TestOnlySoManySessionsAreRemembered(t *testing.T) {
	w := newWorld(t, quiet)
	w.answer("deny")
	for i := range 257 {
		w.say(fmt.Sprint(i), "Hello.")
		w.expect(deny, w.in(fmt.Sprint(i), "make"))
	}
	w.answer("allow")
	w.expect(deny, w.in("1", "make"))
	w.expect(allow, w.in("0", "make"))
}
