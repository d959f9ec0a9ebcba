package opencodeplugin

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/branch-guard/branch-guard/testdata/scratch"
)

// TestGlobalInstall has nothing in the projects, and its review block in OpenCode's own configuration.
func TestGlobalInstall(t *testing.T) {
	t.Parallel()
	box := scratch.New(t)
	box.Must(".", "'"+scratch.Binary(t)+"' install-hooks --global")
	repository(box, "first", "")
	repository(box, "second", "")
	box.Must("first", "git switch -q feature")
	review := object{"model": "mock/m", "variant": "careful"}
	server := box.OpenCode(object{
		"permissions": []object{{"action": "shell", "resource": "touch *", "effect": "ask"}},
		"plugins":     []object{{"package": "./plugins/branch-guard", "options": object{"review": review}}},
	})
	server.Model.OnGenerate(func(context.Context, string) string { return verdictReply("allow") })

	s := server.Session(t, "first")
	expect(t, s.Run(scratch.Shell("touch a && "+commit), scratch.Reject), "ran", "")
	if got := server.Model.Variants(); !slices.Equal(got, []string{"careful"}) {
		t.Errorf("the provider was asked for the variants %q", got)
	}

	move := fmt.Sprintf("return await tools.opencode.session_move({directory: %q})", box.Path("second"))
	expect(t, s.Run(scratch.Call{Tool: "execute", Input: object{"code": move}}, scratch.Reject), "ran", "")
	expect(t, s.Run(scratch.Shell(commit), scratch.Approve), "denied", box.Path("second"))
	expect(t, s.Run(write(box.Path(userConfig)), scratch.Reject), "asked, rejected", "unguard")
	expectCommits(t, box, "first", "feature", 1)
	expectCommits(t, box, "second", "main", 0)
}
