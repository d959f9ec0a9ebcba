package opencodeplugin

import (
	"strings"
	"testing"

	"github.com/branch-guard/branch-guard/testdata/scratch"
)

// testTerminal reads the screen of OpenCode's real terminal UI, and answers its prompt by key.
func testTerminal(t *testing.T, box *scratch.Box, server *scratch.OpenCode) {
	const reason = "git commit requires approval by config"
	project(t, box, "terminal", askOnMain)
	s := server.Session(t, "terminal")
	term := s.Terminal()
	term.Await("guard: asks")

	s.Prompt("Push.", []scratch.Call{scratch.Shell("git push origin main")})
	term.Await("Blocked: git push is denied by config")
	s.Finish(scratch.Reject)

	box.Write("terminal/.branch-guard.jsonc", `{"default": {"deny": ["unguard"]}}`)
	s.Prompt("Write.", []scratch.Call{write(".branch-guard.jsonc")})
	term.Await("Blocked: changing the guard")
	s.Finish(scratch.Reject)
	box.Write("terminal/.branch-guard.jsonc", askOnMain)

	// A subagent's prompt opens in the root session, so its reason must too.
	task := server.Model.Script([]scratch.Call{scratch.Shell(commit)})
	for _, call := range []scratch.Call{scratch.Shell(commit), subagent(task)} {
		s.Prompt("Commit.", []scratch.Call{call})
		term.Await("Allow once", reason)
		term.Press("Enter")
		scratch.Eventually(t, "the reason has gone with its prompt", func() bool { return !strings.Contains(term.Screen(), reason) })
		s.Finish(scratch.Reject)
	}
	expectCommits(t, box, "terminal", "main", 2)

	expect(t, s.Run(scratch.Shell("git switch feature"), scratch.Reject), "ran", "")
	term.Await("guard: open")

	box.Write(userConfig, `{"review": {"classifiers": [{"type": "static"}]}}`)
	defer box.Must(".", "rm "+userConfig)
	term.Press("/auto-mode off", "Enter")
	term.Await("Auto mode: off", "guard: open · auto off")
}
