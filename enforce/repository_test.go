package enforce_test

import (
	"testing"

	"github.com/branch-guard/branch-guard/testdata/scratch"
)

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
