package enforce_test

import (
	"os"
	"testing"

	"github.com/branch-guard/branch-guard/testdata/scratch"
)

const firstCommit = "mkdir src; touch src/a b; git add .; git commit -qm 1; "

func TestRepositoryStates(t *testing.T) {
	for name, row := range map[string]struct {
		init, setup, dir, branch string
		startsGit                bool
	}{
		"unborn":          {"", "", "app", "main", false},
		"subdirectory":    {"", firstCommit, "app/src", "main", false},
		"git directory":   {"", firstCommit, "app/.git/refs", "main", false},
		"packed":          {"", firstCommit + "git switch -qc a/b; git pack-refs --all", "app", "a/b", false},
		"detached":        {"", firstCommit + "git switch -qd", "app", "", false},
		"mid-rebase":      {"", firstCommit + "git rebase -q --root -x false || true", "app", "main", false},
		"worktree":        {"", firstCommit + "git worktree add -qb topic ../linked", "linked", "topic", false},
		"sparse":          {"", firstCommit + "git sparse-checkout set --sparse-index src", "app", "main", false},
		"submodule":       {"", firstCommit + "git -c protocol.file.allow=always submodule -q add ./ lib; git switch -qc outer", "app/lib", "main", false},
		"separate":        {"--separate-git-dir=store", firstCommit, "app", "main", false},
		"SHA-256":         {"--object-format=sha256", firstCommit + "git switch -qc topic; git pack-refs --all", "app", "topic", false},
		"reftable":        {"--ref-format=reftable", firstCommit + "git switch -qc topic", "app", "topic", true},
		"unborn reftable": {"--ref-format=reftable", "", "app", "main", true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			box := scratch.New(t)
			if result := box.Sh(".", "git init -qb main app "+row.init); result.Code != 0 && row.startsGit {
				t.Skip("this git has no reftable; CI also runs one that has")
			}
			box.Must("app", row.setup)
			box.Write(userPolicy, scratch.ProtectMain)
			box.Write("app/.branch-guard.jsonc", allowAll)
			box.Write("spy/git", "#!/bin/sh\n: >'"+box.Path("started")+"'\nexec "+box.Must(".", "command -v git")+` "$@"`)
			box.Setenv("PATH", box.Path("spy")+":"+os.Getenv("PATH"))

			verdict := guardIn(box, row.dir).Command("git add -A && git commit -m x")
			expect(t, name, verdict, map[bool]string{true: "deny", false: "allow"}[row.branch == "main"])
			if got := verdict.Findings[0].Branch; got != row.branch {
				t.Errorf("the branch is %q", got)
			}
			if _, err := os.Stat(box.Path("started")); (err == nil) != row.startsGit {
				t.Errorf("git was started: %v", err == nil)
			}
			if row.branch == "topic" && row.dir == "app" {
				// Many questions about refs take another path than a few.
				probes := "for b in 1 2 3 4 5 6 7 8 9; do git switch -q none$b; done; "
				expect(t, name, guardIn(box, row.dir).Command(probes+commit), "allow")
				expect(t, name, guardIn(box, row.dir).Command(probes+"git switch main; "+commit), "deny")
			}
		})
	}
}

func TestDamageNeverAllows(t *testing.T) {
	t.Parallel()
	box := scratch.New(t).Fixture()
	live := newOracle(box)
	for damage, line := range map[string]string{
		"echo rubbish >.git/HEAD":                           commit,
		": >.git/HEAD":                                      commit,
		"rm .git/HEAD; mkfifo .git/HEAD":                    commit,
		"mv .git ../away; echo rubbish >.git":               commit,
		"echo '[broken' >>.git/config":                      "git ci",
		"echo '[broken' >>~/.gitconfig":                     "git push",
		"git config include.path config":                    "git ci",
		"rm .branch-guard.jsonc; mkdir .branch-guard.jsonc": "git add .",
	} {
		box.Must("trunk", damage)
		if verdict := guardIn(box, "trunk").Command(line); verdict.Message == "" {
			t.Errorf("%s: %s is allowed", damage, line)
		}
		expect(t, damage, guardIn(box, "trunk").Command("ls && git status"), "allow")
		live.restore()
	}
}
