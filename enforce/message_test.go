package enforce_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sebdah/goldie/v2"

	"github.com/branch-guard/branch-guard/enforce"
	"github.com/branch-guard/branch-guard/testdata/scratch"
)

func golden(t *testing.T, box *scratch.Box, name, text string) {
	goldie.New(t, goldie.WithFixtureDir(scratch.Project("testdata/golden/enforce"))).Assert(t, name, []byte(strings.ReplaceAll(text, box.Root, "/src")))
}

var starter = string(enforce.StarterPolicy("", ""))

var objections = []struct{ policy, dir, line string }{
	{starter, "trunk", "git commit --allow-empty -m x"},
	{starter, "trunk", "git push"},
	{starter, "work", "git push origin HEAD:main"},
	{starter, "work", "git push --force"},
	{starter, "work", "git push origin :main"},
	{starter, "work", "git branch -f main"},
	{starter, "work", `git push origin "HEAD:$(./pick)"`},
	{starter, "trunk", `git "$(./pick)"`},
	{starter, "work", "rm .branch-guard.jsonc"},
	{`{"default": {"allow": ["*"]}, "branches": {"main": {"ask": ["merge"]}}}`, "trunk", "git merge feat"},
	{`{"default": {"allow": ["*"]}, "branches": {"main": {"deny": ["commit", "switch"]}}}`, "trunk", "git commit --allow-empty -m x"},
	{`{"default": {"allow": ["switch"]}, "branches": {"a$gent/**": {"allow": ["*"]}}}`, "work", "git commit --allow-empty -m x"},
	{`{"default": {"allow": ["*"], "deny": ["push"]}}`, "work", "git push"},
	{`{"default": {"ask": ["*"]}, "ask": "deny"}`, "work", "git add ."},
	{`{"default": {"deny": ["push"]}}`, "work", `git push origin $'HEAD:a\e[2J'`},
	{`{}`, "work", "git add ."},
}

func TestMessages(t *testing.T) {
	t.Parallel()
	box := scratch.New(t).Fixture()
	var all strings.Builder
	for _, row := range objections {
		usePolicy(box, row.policy)
		fmt.Fprintf(&all, "%s$ %s\n%s\n\n", row.dir, row.line, guardIn(box, row.dir).Command(row.line).Message)
	}
	golden(t, box, "messages", all.String())
}

func TestNextStepsRunAndAreAllowed(t *testing.T) {
	t.Parallel()
	box, steps := scratch.New(t).Fixture(), 0
	live := newOracle(box)
	for _, row := range objections {
		usePolicy(box, row.policy)
		_, advice, _ := strings.Cut(guardIn(box, row.dir).Command(row.line).Message, "\nNext: ")
		_, step, found := strings.Cut(advice, ": ")
		if !found {
			continue
		}
		steps++
		expect(t, step, guardIn(box, row.dir).Command(step), "allow")
		if box.Must(row.dir, step); !strings.Contains(step, "git push") {
			expect(t, row.line+" after "+step, guardIn(box, row.dir).Command(row.line), "allow")
		}
		if live.readMains() != live.mains {
			t.Errorf("%s moved main", step)
		}
		live.restore()
	}
	if steps < 6 {
		t.Errorf("only %d messages gave a next step", steps)
	}
}

func TestFaultMessages(t *testing.T) {
	t.Parallel()
	box := scratch.New(t).Fixture()
	var all strings.Builder
	for _, policy := range []string{
		"{\n\"branches\": {\n\"main\": {\"allow\": [\"comit\"]}}}", `{"defaults": {}}`, `{"default": {"Allow": []}}`, "{\"default\": {},\r\n\"default\": {}}",
		`{"default": {"allow": "commit"}}`, `{"default": {"allow": [1]}}`, `{"default": null}`, `{"branches": []}`, `{"ask": "allow"}`,
		`{"hooks": {"applyTo": "agent"}}`, `{"default": {"ask": ["push:forced"]}}`, `[]`, "{\n\"default\": {}\n\"repos\": {}}", `{"default": {`,
		"<<<<<<< HEAD\n{}", "\xff\xfe{\x00}\x00", "{\"default\": {}} // " + strings.Repeat("x", mebibyte),
	} {
		usePolicy(box, policy)
		guard := guardIn(box, "work")
		fault := guard.Sources()[0].Err
		fmt.Fprintf(&all, "%.70q\n\t%v\n", policy, fault)
		expect(t, fmt.Sprint(fault), guard.Command("git add ."), "deny", "the policy is invalid", fmt.Sprint(fault))
		expect(t, fmt.Sprint(fault), guard.Command("git log && git fetch && ls"), "allow")
	}
	golden(t, box, "faults", all.String())
}
