package hooks_test

import (
	"testing"

	"github.com/branch-guard/branch-guard/testdata/scratch"
)

func TestActorsInTheHooks(t *testing.T) {
	t.Parallel()
	s := guarded(t, `{"default": {"allow": ["*"]}, "branches": {"main": {"allow": ["switch"]}, "asks": {"allow": ["*"]}},
		"exceptions": [{"when": {"branch": "main", "actor": "ci"}, "allow": ["commit"]},
			{"when": {"branch": "asks", "actor": "person"}, "deny": ["commit"], "message": "Only robots here."}]}`)
	const commit = " git commit -q --allow-empty -m x"
	s.prepare("git switch -q main")
	for _, env := range []string{"CI=", "CI=false", "CI=true CLAUDECODE=1"} {
		s.refused(env + commit)
	}
	s.Must("work", "CI=true"+commit)
	s.prepare("git switch -qc asks")
	s.refused("CI="+commit, "Only robots here.")
	s.Must("work", "CLAUDECODE=1"+commit)
}

func TestScratchRepositoriesInTheHooks(t *testing.T) {
	t.Parallel()
	s := guarded(t, `{"default": {"allow": ["*"]}}`)
	s.Write("home/.config/branch-guard/config.jsonc", `{"default": {"allow": ["*"]}, "branches": {"main": {"allow": []}}}`)
	s.Must(".", "git init -q -b main spare")
	s.writeStubs("spare/.git/hooks/", scratch.Binary(t))
	const commit = "git commit -q --allow-empty -m x"
	for _, row := range []struct {
		dir, line string
		passes    bool
	}{
		{"work", "cd ../spare && " + commit, true},
		{"work", "cd ../spare && " + commit + "; exit $?", true},
		{"work", "git -C ../spare commit -q --allow-empty -m x", true},
		{"spare", commit, false},
		{"spare", commit + "; exit $?", false},
	} {
		// The outer shell stands for the host, which does not mark itself.
		got := s.Run(row.dir, "sh", "-c", `CLAUDECODE=1 bash -c "$0"; exit $?`, row.line)
		if (got.Code == 0) != row.passes {
			t.Errorf("%s in %s: exit %d\n%s", row.line, row.dir, got.Code, got.Output())
		}
	}
}
