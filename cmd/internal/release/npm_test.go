//go:build unix

package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"

	"github.com/branch-guard/branch-guard/enforce"
	"github.com/branch-guard/branch-guard/testdata/scratch"
)

func TestNPMPackage(t *testing.T) {
	scratch.Need(t, "npm")
	binary := artifact{Type: "Binary", Path: scratch.Binary(t), Goos: runtime.GOOS, Goarch: runtime.GOARCH}
	tarball, err := packNPM(scratch.Project("."), []artifact{binary}, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	useInOpenCode(t, tarball)
}

// useInOpenCode names the package in a plugins entry, on a machine that has no other branch-guard.
func useInOpenCode(t *testing.T, tarball string) {
	box := scratch.New(t)
	box.Setenv("npm_config_registry", registry(t, tarball))
	newRepository(box, "app")
	opencode := box.OpenCode(map[string]any{"plugins": []any{map[string]any{"package": npmName, "options": json.RawMessage(scratch.ProtectMain)}}})
	session := opencode.Session(t, "app")

	if got := session.Run(scratch.Shell("git commit --allow-empty -m x"), scratch.Reject); got.Result != "denied" || !strings.Contains(got.Text, "Blocked: git commit") {
		t.Errorf("on main: %+v", got)
	}
	if got := session.Run(scratch.Shell("git switch -c topic && git commit --allow-empty -m x"), scratch.Reject); got.Result != "ran" || got.Exit != 0 {
		t.Errorf("on a new branch: %+v", got)
	}
	var plugins []struct {
		ID       string
		Features struct{ TUI bool }
	}
	opencode.API(t, "/plugin"+opencode.At("app"), nil, &plugins)
	for _, plugin := range plugins {
		if plugin.ID == "branch-guard" && !plugin.Features.TUI {
			t.Error("OpenCode did not find the status line")
		}
	}

	// The package's command reads the same options, and passes its exit status on.
	if got := box.Run("app", "npx", "--yes", npmName, "check", "--", "git switch main && git commit -m x"); got.Code != 1 || !strings.Contains(got.Output(), "opencode.json") {
		t.Errorf("npx: %+v", got)
	}
	// The hooks must outlive npx's cache. They hold only agents to the entry's options.
	newRepository(box, "hooked")
	box.Must("hooked", "npx --yes "+npmName+" install-hooks --only git; rm -r ~/.npm/_npx")
	if got := box.Sh("hooked", "OPENCODE=1 git commit --allow-empty -m x"); got.Code == 0 || !strings.Contains(got.Stderr, "Blocked: git commit") {
		t.Errorf("the hooks on main: %+v", got)
	}
}

// registry serves the one package on loopback, and returns its address.
func registry(t *testing.T, tarball string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/package.tgz":
			http.ServeFile(w, r, tarball)
		case "/" + npmName:
			version := manifest()
			version["dist"] = map[string]string{"tarball": "http://" + r.Host + "/package.tgz"}
			_ = json.NewEncoder(w).Encode(map[string]any{
				"name": npmName, "dist-tags": map[string]string{"latest": enforce.Version}, "versions": map[string]any{enforce.Version: version},
			})
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func newRepository(box *scratch.Box, name string) {
	box.T.Helper()
	box.Must(".", "git init -q -b main "+name+"; git -C "+name+" commit -q --allow-empty -m first")
}
