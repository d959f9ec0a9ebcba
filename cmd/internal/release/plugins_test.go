//go:build unix

package main

import (
	"runtime"
	"strings"
	"testing"

	"github.com/branch-guard/branch-guard/testdata/scratch"
)

// Each host installs its bundle by its own commands, on a machine that has no other branch-guard.
func TestBundlesInRealHosts(t *testing.T) {
	binary := artifact{Type: "Binary", Path: scratch.Binary(t), Goos: runtime.GOOS, Goarch: runtime.GOARCH}
	unpacked := scratch.New(t)
	for _, b := range bundles() {
		archive, err := b.pack(scratch.Project("."), []artifact{binary}, t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		unpacked.Must(".", "tar xzf '"+archive+"'")
	}
	for host, install := range map[string]string{
		"claude":  `claude plugin marketplace add "$FROM-marketplace"; claude plugin install branch-guard@branch-guard`,
		"codex":   `codex plugin marketplace add "$FROM-marketplace"; codex plugin add branch-guard@branch-guard`,
		"copilot": `copilot plugin marketplace add "$FROM-marketplace"; copilot plugin install branch-guard@branch-guard`,
		"gemini":  `GEMINI_CLI_TRUST_WORKSPACE=true gemini extensions install "$FROM-gemini" --consent`,
	} {
		t.Run(host, func(t *testing.T) {
			t.Parallel()
			box := scratch.New(t)
			box.Offline()
			newRepository(box, "app")
			box.Write("app/.branch-guard.jsonc", scratch.ProtectMain)
			agent := box.Agent(host)
			if host == "codex" {
				agent.Args = []string{"-c", "features.plugins=true"}
				agent.Unstoppable = []string{"github.com:443", "api.github.com:443", "chatgpt.com:443"} // for its catalogue of plugins
			}
			box.Setenv("FROM", unpacked.Path("branch-guard"))
			box.Must(".", "export CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 COPILOT_OFFLINE=true DO_NOT_TRACK=1; "+install)
			finding := "the plugin is enabled"
			if host == "codex" {
				finding = "skips the plugin's hooks until you trust them"
			}
			if report := box.Run("app", binary.Path, "doctor", "--only", host).Output(); !strings.Contains(report, finding) {
				t.Errorf("doctor: %s", report)
			}
			before := box.Must("app", "git rev-parse main")
			turns := agent.Run("app",
				scratch.Do(agent.Shell("git commit --allow-empty -m x")),
				scratch.Do(agent.Shell("git switch -c topic && git commit --allow-empty -m x")))
			if !strings.Contains(turns[0].Told, "Blocked: git commit") || box.Must("app", "git rev-parse main") != before {
				t.Errorf("on main: %s", turns[0].Told)
			}
			if box.Must("app", "git rev-list --count main..topic") != "1" {
				t.Errorf("on a new branch: %s", turns[1].Told)
			}
		})
	}
}
