package hooks_test

import (
	"strings"
	"testing"

	"github.com/branch-guard/branch-guard/testdata/scratch"
)

func TestOverrideOneCommand(t *testing.T) {
	s := guarded(t, scratch.ProtectMain)
	before := s.mains()
	s.onTerminal("branch-guard override -- "+commit, "n\n").expect(t, 1, false)
	s.onTerminal(asAgent+"branch-guard override -- "+commit, "y\n").expect(t, 0, false)
	s.refused("yes | "+scratch.Binary(t)+" override -- "+commit, "terminal")
	if s.mains() != before || s.logged() != "" {
		t.Fatalf("an unconfirmed override did something; logged %q", s.logged())
	}

	s.onTerminal("branch-guard override -- "+commit+" && cd .. && branch-guard override -C work -- git push", "y\n").expect(t, 2, true)
	entries, _ := s.guard().Log(0)
	if s.logged() != "override override override override" || entries[1].Findings[0].Name != "commit" || entries[3].Findings[0].Name != "push" {
		t.Errorf("logged %+v", entries)
	}
	s.refused(commit)

	if got := s.onTerminal("branch-guard override -- git rev-parse --verify nothing", "y\n"); got.code != 128 {
		t.Errorf("git's exit status was lost: %+v", got)
	}
}

func TestOverrideEndsWithItsCommand(t *testing.T) {
	s := guarded(t, scratch.ProtectMain)
	s.onTerminal(`branch-guard override -- git -c alias.keep='!export -p >../kept' keep`, "y\n").expect(t, 1, true)
	s.says(s.Read("kept"), "BRANCH_GUARD_APPROVAL")
	s.refused(". ../kept; "+commit, "Blocked")
}

func TestOverrideForAWhile(t *testing.T) {
	s := guarded(t, scratch.ProtectMain)
	s.Must(".", "cp -R work other")
	s.onTerminal("branch-guard override --for 10m", "y\n").expect(t, 1, true)
	s.Must("work", commit+"; git push") // With no terminal, as in a GUI.
	s.refused(asAgent + commit)
	s.refused("cd ../other; " + commit)

	s.Must("work", scratch.Binary(t)+" override --for 0")
	s.refused(commit)

	s.onTerminal("branch-guard override --for 1h && branch-guard override --for 1ms", "y\n").expect(t, 2, true)
	s.refused(commit)
}

func TestOverrideThroughSudo(t *testing.T) {
	s := guarded(t, scratch.ProtectMain)
	needSudo(t, s)
	s.onTerminal("branch-guard override -- "+sudo+"commit --allow-empty -m x", "y\n").expect(t, 1, true)
}

func TestOverrideUsage(t *testing.T) {
	s := guarded(t, scratch.ProtectMain)
	for _, args := range []string{"", "--for 10", "--for -1m", "--for 25h", "--for 1m -- git status", "-- make"} {
		if result := s.Sh("work", scratch.Binary(t)+" override "+args); result.Code != 2 || !strings.Contains(result.Stderr, "--help") {
			t.Errorf("%q: got %+v", args, result)
		}
	}
}
