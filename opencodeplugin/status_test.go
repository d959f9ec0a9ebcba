package opencodeplugin

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sebdah/goldie/v2"

	"github.com/branch-guard/branch-guard/testdata/scratch"
)

func TestStatus(t *testing.T) {
	const config = "mkdir -p ~/.config/branch-guard; cd ~/.config/branch-guard; echo "
	var got strings.Builder
	for _, tt := range []struct{ name, policy, setup string }{
		{"protected", scratch.ProtectMain, ""},
		{"asking", askOnMain, ""},
		{"open", askOnMain, "git switch -q feature"},
		{"detached", askOnMain, "git switch -q --detach"},
		{"no repository", "", "rm -rf .git; " + config + "'" + askOnMain + "' >config.jsonc"},
		{"no policy", "", ""},
		{"invalid policy", `{"default": {"allow": ["comit"]}}`, ""},
		{"review", askOnMain, config + `'{"review": {"classifiers": [{"type": "static"}]}}' >config.jsonc`},
		{"review without tui", askOnMain, config + `'{"review": {"classifiers": [{"type": "static"}], "tui": false}}' >config.jsonc`},
		{"invalid review", askOnMain, config + `'{"review": {"classifiers": []}}' >config.jsonc`},
	} {
		c := serve(t, tt.policy)
		c.box.Must("repo", tt.setup)
		var shown status
		c.call("status", request{Directory: c.box.Path("repo")}, &shown)
		detail := strings.ReplaceAll(shown.Detail, c.box.Root, "")
		fmt.Fprintf(&got, "%s (%s)\n  footer: %s\n  pill:   %s\n  detail: %s\n", tt.name, shown.Tone, shown.Footer, shown.Pill, detail)
	}
	goldie.New(t, goldie.WithFixtureDir(scratch.Project("testdata/golden/opencode"))).Assert(t, "status", []byte(got.String()))
}
