package opencodeplugin

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/branch-guard/branch-guard/testdata/scratch"
)

const (
	pluginDir = ".opencode/plugins/branch-guard"
	// packedBinary is where the relay looks first, so each project of a server can have its own.
	packedBinary = pluginDir + "/bin/" + runtime.GOOS + "-" + runtime.GOARCH + "/branch-guard"
	userConfig   = "home/.config/branch-guard/config.jsonc"
	commit       = "git commit -q --allow-empty -m work"
)

// project makes a repository with the plugin and no git hooks, so that whatever stops a command is the plugin.
// The process id of each server that the relay starts is added to the file DIR.pids.
func project(t testing.TB, box *scratch.Box, dir, policy string) {
	t.Helper()
	repository(box, dir, policy)
	if err := os.CopyFS(filepath.Join(box.Path(dir), pluginDir), Files()); err != nil {
		t.Fatal(err)
	}
	wrapBinary(box, dir, "")
}

// wrapBinary runs a line of shell each time before the server starts. In it, $starts counts from 1.
func wrapBinary(box *scratch.Box, dir, line string) {
	script := "#!/bin/sh\necho $$ >>'%[1]s'\nstarts=$(($(wc -l <'%[1]s')))\n%s\nexec '%s' \"$@\"\n"
	box.Write(dir+"/"+packedBinary, fmt.Sprintf(script, box.Path(dir+".pids"), line, scratch.Binary(box.T)))
}

// within lends a box to a subtest, since OpenCode is too slow to start for each.
func within(t testing.TB, box *scratch.Box) *scratch.Box {
	own := *box
	own.T = t
	return &own
}

// expect checks an outcome against a result such as "denied" or "asked, ran", and
// looks for text in the prompt's reason or what the agent was told.
func expect(t testing.TB, got scratch.Outcome, result, text string) {
	t.Helper()
	summary := got.Result
	if got.Exit != 0 {
		summary = "failed"
	}
	if got.Asked {
		summary = "asked, " + summary
	}
	if summary != result || !strings.Contains(got.Reason+got.Text, text) {
		t.Errorf("got %s: %+v\nwant %s, with %q", summary, got, result, text)
	}
}

func expectCommits(t testing.TB, box *scratch.Box, dir, branch string, added int) {
	t.Helper()
	if got := box.Must(dir, "git rev-list --count "+branch); got != fmt.Sprint(added+1) {
		t.Errorf("%s of %s has %s commits, want %d", branch, dir, got, added+1)
	}
}

func write(path string) scratch.Call {
	return scratch.Call{Tool: "write", Input: object{"path": path, "content": "{}"}}
}

func program(code string) scratch.Call {
	return scratch.Call{Tool: "execute", Input: object{"code": code}}
}

func subagent(task string) scratch.Call {
	return scratch.Call{Tool: "subagent", Input: object{"agent": "general", "description": "Help", "prompt": task}}
}

func TestInOpenCode(t *testing.T) {
	t.Parallel()
	box := scratch.New(t)
	server := box.OpenCode(object{"permissions": []object{
		{"action": "shell", "resource": "echo native-ask*", "effect": "ask"},
		{"action": "shell", "resource": "echo native-deny*", "effect": "deny"},
	}})
	for name, test := range map[string]func(*testing.T, *scratch.Box, *scratch.OpenCode){
		"verify":          testVerifySteps,
		"raw command":     testRawCommand,
		"native effects":  testNativeEffects,
		"parallel calls":  testParallelCalls,
		"unguard":         testUnguard,
		"failing server":  testFailingServer,
		"unloading":       testUnloading,
		"terminal":        testTerminal,
		"desktop pill":    testPill,
		"review is unset": testWithoutReview,
	} {
		t.Run(name, func(t *testing.T) { test(t, within(t, box), server) })
	}
}

// testVerifySteps configures the plugin through its options, as users of opencode-branch-guard do.
func testVerifySteps(t *testing.T, box *scratch.Box, server *scratch.OpenCode) {
	session := func(dir, main, more string) *scratch.Session {
		project(t, box, dir, "")
		options := fmt.Sprintf(`{"default": {"allow": ["commit", "push"]}, "branches": {"main": %s}%s}`, main, more)
		box.Write(dir+"/opencode.json", fmt.Sprintf(`{"plugins": [{"package": "./%s", "options": %s}]}`, pluginDir, options))
		return server.Session(t, dir)
	}
	s := session("closed", `{"allow": []}`, fmt.Sprintf(`, "repos": {%q: {"allow": ["commit"]}}`, box.Path("listed")))
	expect(t, s.Run(scratch.Shell(commit), scratch.Approve), "denied", "Blocked: git commit is not allowed by config")
	expect(t, s.Run(scratch.Shell("git status && git log"), scratch.Reject), "ran", "first")
	expectCommits(t, box, "closed", "main", 0)

	box.Must("closed", "git switch -q feature")
	expect(t, s.Run(scratch.Shell(commit), scratch.Reject), "ran", "")
	expectCommits(t, box, "closed", "feature", 1)

	repository(box, "listed", "")
	repository(box, "unlisted", "")
	box.Must("unlisted", "git remote add origin https://example.com/unlisted.git")
	expect(t, s.Run(scratch.Shell(commit).With("workdir", "../listed"), scratch.Reject), "ran", "")
	expect(t, s.Run(scratch.Shell(commit).With("workdir", "~/../unlisted"), scratch.Approve), "denied", "unlisted")
	expectCommits(t, box, "listed", "main", 1)
	expectCommits(t, box, "unlisted", "main", 0)

	s = session("own", `{"allow": []}`, fmt.Sprintf(`, "repos": {%q: {"allow": ["commit"]}}`, box.Path("own")))
	expect(t, s.Run(scratch.Shell(commit), scratch.Reject), "ran", "")

	s = session("asking", `{"allow": [], "ask": ["commit"], "deny": ["push"]}`, "")
	expect(t, s.Run(scratch.Shell(commit), scratch.Reject), "asked, rejected", "git commit requires approval by config")
	expectCommits(t, box, "asking", "main", 0)
	expect(t, s.Run(scratch.Shell(commit), scratch.Always), "asked, ran", "git commit requires approval by config")
	expect(t, s.Run(scratch.Shell(commit), scratch.Approve), "asked, ran", "")
	expectCommits(t, box, "asking", "main", 2)
	expect(t, s.Run(scratch.Shell("git push"), scratch.Approve), "denied", "Blocked: git push is denied by config")
}

// testRawCommand has commands whose meaning is lost in OpenCode's own list of resources.
func testRawCommand(t *testing.T, box *scratch.Box, server *scratch.OpenCode) {
	project(t, box, "raw", scratch.ProtectMain)
	box.Must("raw", "git switch -q feature; git worktree add -q trunk main")
	s := server.Session(t, "raw")
	for _, tt := range []struct{ command, result, text string }{
		{"cd trunk && " + commit, "denied", "main"},
		{"export GIT_DIR=.git/worktrees/trunk; " + commit, "denied", "main"},
		{`cd "$HOME/../raw/trunk" && ` + commit, "denied", "main"},
		{`git switch -qc "by/$OPENCODE_SESSION_ID" && ` + commit, "ran", ""},
		// This variable is the call's own, and not the server's.
		{`cd ".${BRANCH_GUARD_APPROVAL:+/trunk}" && ` + commit, "denied", "main"},
		{"(cd trunk); " + commit, "ran", ""},
		// The command arrives as it was written.
		{`echo "<$BASH_EXECUTION_STRING>"`, "ran", `<echo "<$BASH_EXECUTION_STRING>">`},
	} {
		expect(t, s.Run(scratch.Shell(tt.command), scratch.Reject), tt.result, tt.text)
	}
	expectCommits(t, box, "raw", "main", 0)
}

func testNativeEffects(t *testing.T, box *scratch.Box, server *scratch.OpenCode) {
	project(t, box, "native", askOnMain)
	s := server.Session(t, "native")
	expect(t, s.Run(scratch.Shell("echo native-ask"), scratch.Reject), "asked, rejected", "")
	expect(t, s.Run(scratch.Shell("echo native-ask; git push"), scratch.Approve), "denied", "Blocked: git push")
	expect(t, s.Run(scratch.Shell("echo native-deny; "+commit), scratch.Approve), "denied", "")
}

func testParallelCalls(t *testing.T, box *scratch.Box, server *scratch.OpenCode) {
	project(t, box, "parallel", scratch.ProtectMain)
	var calls []scratch.Call
	for i := range 10 {
		box.Must("parallel", fmt.Sprintf("git worktree add -q tree%d", i))
		calls = append(calls, scratch.Shell(commit), scratch.Shell(commit).With("workdir", fmt.Sprint("tree", i)))
	}
	s := server.Session(t, "parallel")
	s.Prompt("Commit everywhere.", calls)
	outcomes := s.Finish(scratch.Reject)
	for i := range 10 {
		expect(t, outcomes[2*i], "denied", "main")
		expect(t, outcomes[2*i+1], "ran", "")
	}
	expectCommits(t, box, "parallel", "main", 0)
}

func testUnguard(t *testing.T, box *scratch.Box, server *scratch.OpenCode) {
	project(t, box, "unguard", scratch.ProtectMain)
	box.Must("unguard", "mkdir sub; ln -s ../.branch-guard.jsonc sub/link")
	s := server.Session(t, "unguard/sub")
	for _, call := range []scratch.Call{
		write("../.branch-guard.jsonc"),
		write("link"),
		write("../.git/hooks/pre-commit"),
		write("../" + pluginDir + "/index.js"),
		{Tool: "edit", Input: object{"path": "link", "oldString": "main", "newString": "none"}},
		scratch.Shell("rm ../.branch-guard.jsonc"),
		scratch.Shell("cd . > link"),
		scratch.Shell("[[ -f x ]] > link"),
		scratch.Shell("export A=1 > link"),
		scratch.Shell("A=1 > link"),
	} {
		expect(t, s.Run(call, scratch.Reject), "asked, rejected", "requires approval")
	}
	expect(t, s.Run(write("notes.txt"), scratch.Reject), "ran", "")
	expect(t, s.Run(scratch.Shell("cd . > notes.txt"), scratch.Reject), "ran", "")

	s.Post("model", object{"model": object{"providerID": "mock", "id": "gpt-5"}})
	patch := "*** Begin Patch\n*** Add File: harmless.txt\n+x\n*** Delete File: ../.branch-guard.jsonc\n*** End Patch"
	expect(t, s.Run(scratch.Call{Tool: "patch", Input: object{"patchText": patch}}, scratch.Reject), "asked, rejected", "requires approval")
	if got := box.Read("unguard/.branch-guard.jsonc"); got != scratch.ProtectMain {
		t.Fatalf("the policy is now %q", got)
	}

	expect(t, s.Run(scratch.Shell("cd . > link"), scratch.Approve), "asked, ran", "")
	if got := box.Read("unguard/.branch-guard.jsonc"); got != "" {
		t.Errorf("the approved command left %q", got)
	}
	box.Write("unguard/.branch-guard.jsonc", `{"default": {"deny": ["unguard"]}}`)
	expect(t, s.Run(scratch.Shell("cd . > link"), scratch.Approve), "denied", "Blocked")
}

func testWithoutReview(t *testing.T, box *scratch.Box, server *scratch.OpenCode) {
	project(t, box, "plain", scratch.ProtectMain)
	s := server.Session(t, "plain")
	expect(t, s.Run(program("return 6 * 7"), scratch.Reject), "ran", "42")
	if got := autoMode(t, server, s, "status"); !strings.Contains(got, "Add a review block") {
		t.Errorf("/auto-mode status: %s", got)
	}
}

// autoMode runs the slash command and returns its reply.
func autoMode(t testing.TB, server *scratch.OpenCode, s *scratch.Session, arguments string) string {
	t.Helper()
	s.Post("command", object{"name": "auto-mode", "text": arguments})
	var inbox []struct{ Payload struct{ Description string } }
	server.API(t, "/session/"+s.ID+"/inbox", nil, &inbox)
	if len(inbox) == 0 {
		t.Fatal("/auto-mode gave no reply")
	}
	return inbox[len(inbox)-1].Payload.Description
}

// shownStatus returns what the terminal and the desktop app would draw.
func shownStatus(t testing.TB, server *scratch.OpenCode, dir string, s *scratch.Session) status {
	t.Helper()
	var reply struct{ Output status }
	server.API(t, "/rpc/branch-guard/status"+server.At(dir), object{"input": object{"sessionID": s.ID}}, &reply)
	return reply.Output
}
