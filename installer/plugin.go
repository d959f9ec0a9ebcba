package installer

import (
	"bytes"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"github.com/branch-guard/branch-guard/enforce"
	"github.com/branch-guard/branch-guard/installer/internal/plan"
	"github.com/branch-guard/branch-guard/opencodeplugin"
)

const relayEntry = "index.js"

// relayFiles returns the plugin's files as they belong in dir, by path.
func relayFiles(dir string) map[string][]byte {
	files := map[string][]byte{}
	entries, _ := fs.ReadDir(opencodeplugin.Files(), ".") // Embedded files can always be read.
	for _, entry := range entries {
		files[filepath.Join(dir, entry.Name())], _ = fs.ReadFile(opencodeplugin.Files(), entry.Name())
	}
	return files
}

// sameText ignores the line ends that git may have converted.
func sameText(a, b []byte) bool {
	return bytes.Equal(bytes.ReplaceAll(a, []byte("\r\n"), []byte("\n")), bytes.ReplaceAll(b, []byte("\r\n"), []byte("\n")))
}

func (j *job) planPlugin() error {
	j.record.Plugin = true
	j.planReview()
	if j.Global {
		j.planPluginIn(nil)
		return nil
	}
	anyUntracked, anyShared := false, false
	for _, worktree := range j.worktrees {
		if err := j.loadTracked(worktree); err != nil {
			return err
		}
		untracked, shared := j.planPluginIn(worktree)
		anyUntracked, anyShared = anyUntracked || untracked, anyShared || shared
	}
	j.setExcluded(projectPluginPath+"/", anyUntracked && !anyShared)
	return nil
}

// planPluginIn installs the plugin in a worktree, or for the user when that is nil, unless OpenCode gets it from
// elsewhere. shared reports that a tracked file names the directory, which must then be committed too.
func (j *job) planPluginIn(worktree *enforce.Checkout) (untracked, shared bool) {
	dir, named, elsewhere := j.pluginDir(worktree), false, ""
	for _, r := range j.registrations(worktree) {
		switch {
		case r.kind == switchOff:
			j.problem("OpenCode will not load the plugin until you remove %s.", j.describe(r))
		case r.kind == originalGuard && r.File == "":
			j.problem("The original plugin keeps ours from loading until you remove %s.", j.describe(r))
		case r.kind == originalGuard && r.User && !j.Global:
			j.problem("OpenCode loads %s in place of our plugin. To repoint it: %s", j.describe(r), j.installCommand(true))
		case r.kind == originalGuard:
			j.repoint(r, dir)
			named, shared = true, shared || j.tracked[r.File]
		case r.kind == relay && r.path != dir:
			elsewhere = j.describe(r)
		case r.kind == relay && r.File != "":
			named, shared = true, shared || j.tracked[r.File]
		}
	}
	committed := j.tracked[filepath.Join(dir, relayEntry)]
	if elsewhere != "" && !named && !committed {
		j.removeRelay(dir)
		j.pluginFrom = elsewhere
		return false, false
	}
	j.planRelay(dir)
	if shared && !committed {
		j.note("A tracked OpenCode configuration names %s: commit both together. A branch that lacks them then has no plugin, unless you also run: %s",
			projectPluginPath, j.installCommand(true))
	}
	return !committed, shared
}

func (j *job) planRelay(dir string) {
	files := relayFiles(dir)
	for _, path := range j.files.List(dir) {
		if _, current := files[path]; !current && j.owns(path) {
			j.disown(path)
		}
	}
	// A running OpenCode loads the plugin as soon as its entry point appears, so that comes last.
	entry := filepath.Join(dir, relayEntry)
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(path string) bool { return path == entry })
	for _, path := range append(others, entry) {
		same := sameText(j.files.Read(path), files[path])
		switch {
		case j.tracked[path] && same:
			continue
		case j.tracked[path]:
			j.files.Edit(path, files[path])
			delete(j.record.Written, j.keyOf(path))
			j.note("The committed plugin in %s is now this release's: commit the change.", projectPluginPath)
			continue
		case j.owns(path):
			j.disown(path)
		case j.files.Get(path) != nil && !same:
			j.note("%s was in the way, and is now %s.", j.short(path), j.short(j.setAside(path, path)))
		}
		j.own(path, files[path], plan.Text)
	}
}

// removeRelay leaves what came with the repository.
func (j *job) removeRelay(dir string) {
	files := relayFiles(dir)
	for _, path := range j.files.List(dir) {
		content, current := files[path]
		switch {
		case j.owns(path), current && !j.tracked[path] && sameText(j.files.Read(path), content):
			j.disown(path)
		case j.tracked[path]:
			j.note("%s came with the repository, so it stays.", j.short(dir))
		}
	}
	j.files.Prune(dir)
}

func (j *job) removePlugin() error {
	j.record.Plugin = false
	j.undoEdits()
	if j.Global {
		j.removeRelay(j.pluginDir(nil))
		return nil
	}
	for _, worktree := range j.worktrees {
		if err := j.loadTracked(worktree); err != nil {
			return err
		}
		j.removeRelay(j.pluginDir(worktree))
	}
	j.setExcluded(projectPluginPath+"/", false)
	if j.holdsRelay(j.pluginDir(nil)) {
		j.note("Your global plugin still applies here. To remove it: %s", j.command("uninstall", "--global"))
	}
	return nil
}

// loadTracked notes which of OpenCode's files a worktree has in git.
func (j *job) loadTracked(worktree *enforce.Checkout) error {
	names, err := j.gitList(worktree.Root, "ls-files", "-z", "--", projectPluginPath, "*opencode.json", "*opencode.jsonc")
	for _, name := range names {
		j.tracked[filepath.Join(worktree.Root, name)] = true
	}
	return err
}
