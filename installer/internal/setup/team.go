package setup

import (
	"path/filepath"
	"strings"
)

// TellIfIgnored gives the step that adds a path of the team's which `git add` would pass over.
func (j *Job) TellIfIgnored(path string) {
	if ignored, _ := j.Git(j.Checkout.Root, "ls-files", "--others", "--ignored", "--exclude-standard", "--", path); ignored != "" {
		j.Step("Git ignores %s. To share it: git add -f %s", path, ShellWord(Resolve(j.Checkout.Root, path)))
	}
}

// PruneShared plans to remove the directories that the team's files leave empty. Git made them, so no record has them.
func (j *Job) PruneShared(dir string) {
	for ; j.Team && strings.HasPrefix(dir, j.Checkout.Root+string(filepath.Separator)); dir = filepath.Dir(dir) {
		j.Files.Prune(dir)
	}
}
