package main

import (
	"strings"
	"testing"
	"time"

	"github.com/sebdah/goldie/v2"

	"github.com/branch-guard/branch-guard/enforce"
	"github.com/branch-guard/branch-guard/testdata/scratch"
)

func TestLogCommand(t *testing.T) {
	box, binary := scratch.New(t), scratch.Binary(t)
	box.Setenv("TZ", "UTC")
	golden := goldie.New(t, goldie.WithFixtureDir(scratch.Project("testdata/golden/log")))
	golden.Assert(t, "empty", []byte(box.Run(".", binary, "log").Output()))
	if result := box.Run(".", binary, "log", "--json"); result != (scratch.Result{}) {
		t.Errorf("an empty log as JSON: %+v", result)
	}

	push := func(branch string, effect enforce.Effect, forms ...string) []enforce.Finding {
		operation := enforce.Operation{Name: "push", Forms: forms, Branch: branch, Repository: "/src/app"}
		return []enforce.Finding{{Operation: operation, Effect: effect, Rule: "default." + effect.String(), Source: "/src/app/.branch-guard.jsonc"}}
	}
	guard := enforce.New(enforce.Options{Dir: box.Root, Env: box.Env})
	for i, entry := range []enforce.LogEntry{
		{Front: "opencode", Event: "ask", Findings: push("feature", enforce.Ask, "force")},
		{Front: "hook", Event: "deny", Findings: push("a\x1b[2J\tb\nc", enforce.Deny)},
		{Front: "cli", Event: "override"},
	} {
		entry.Time = time.Date(2030, 1, 2, 3, i, 0, 0, time.UTC)
		guard.Record(entry)
	}
	golden.Assert(t, "table", []byte(box.Run(".", binary, "log").Output()))
	golden.Assert(t, "json", []byte(box.Run(".", binary, "log", "--json", "-n", "2").Output()))

	for _, args := range [][]string{{"-n", "-1"}, {"-n", "many"}, {"main"}} {
		result := box.Run(".", append([]string{binary, "log"}, args...)...)
		if result.Code != exitUsage || !strings.Contains(result.Stderr, "log --help") {
			t.Errorf("%q: %+v", args, result)
		}
	}
}
