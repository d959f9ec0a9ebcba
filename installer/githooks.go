package installer

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/branch-guard/branch-guard/enforce"
	"github.com/branch-guard/branch-guard/hooks"
	"github.com/branch-guard/branch-guard/installer/internal/plan"
)

const (
	prePush              = "pre-push"
	referenceTransaction = "reference-transaction"
)

func hookEvents(noReferenceTransaction bool) []string {
	return slices.DeleteFunc(hooks.Events(), func(event string) bool { return noReferenceTransaction && event == referenceTransaction })
}

func (j *job) events() []string { return hookEvents(j.record.NoReferenceTransaction) }

// Where hooks are kept: git's own directory, ours, and that of the scripts which our stubs go on to.
func (j *job) gitHooksDir() string { return filepath.Join(j.base, "hooks") }
func (j *job) ownHooksDir() string { return filepath.Join(j.state, "hooks") }
func (j *job) nextDir() string     { return filepath.Join(j.state, "next") }

// planHooks takes the hooks out and puts them in again, in the way that suits the repository now.
// What ends up as it was is no change.
func (j *job) planHooks() error {
	j.removeHookFiles()
	fresh := !j.record.Hooks
	j.record.Hooks, j.record.NoReferenceTransaction = true, j.NoReferenceTransaction
	paths, err := j.hooksPaths()
	if err != nil {
		return err
	}
	var settings string
	var viaLefthook bool
	switch {
	case j.gitWithoutConfigHooks() == "":
		settings = j.planConfigHooks()
	case j.needsRedirect(paths):
		settings = j.planRedirect(paths)
	default:
		viaLefthook = j.usesLefthook()
		j.planChain()
		if fresh {
			j.note("A hook tool that you add later can displace the guard: run doctor after setting one up.")
		}
	}
	j.setLefthook(viaLefthook)
	j.setGitConfig(settings, paths)
	return nil
}

func (j *job) removeHooks() {
	j.removeHookFiles()
	j.setLefthook(false)
	j.setGitConfig("", nil)
	j.record.Hooks, j.record.NoReferenceTransaction = false, false
}

func (j *job) removeHookFiles() {
	j.removeChain()
	j.disown(j.absoluteSettingsPath())
	for _, dir := range []string{j.ownHooksDir(), j.nextDir()} {
		for _, name := range slices.Concat(forwardedAlways, forwardedIfPresent) {
			j.disown(filepath.Join(dir, name))
		}
		j.files.Prune(dir)
	}
}

func (j *job) planStub(path, event, next string) {
	if next != "" {
		next, _ = filepath.Rel(filepath.Dir(path), next)
	}
	j.own(path, hooks.Stub{Event: event, Binary: j.installedBinary(), Next: next}.Script(), plan.Executable)
}

// configHook finds the stub without an absolute path, so the repository can move, and reads it into the shell that git has started.
const configHook = `dir=${GIT_DIR:-.git}; [ -f "$dir/commondir" ] && dir=$dir/../..; . "$dir/` + product + `/hooks/%s"`

func configHookName(event string) string { return product + "-" + event }

// planConfigHooks uses the hooks of git 2.54, which run beside every hook file and whatever core.hooksPath says.
func (j *job) planConfigHooks() (settings string) {
	for _, event := range j.events() {
		j.planStub(filepath.Join(j.ownHooksDir(), event), event, "")
		settings += fmt.Sprintf("[hook %q]\n\tevent = %s\n\tcommand = %s\n\tenabled = true\n",
			configHookName(event), event, configValue(fmt.Sprintf(configHook, event)))
	}
	return settings
}

func configValue(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(text) + `"`
}

// setGitConfig keeps our settings in a file of their own, which the repository's configuration includes.
// A worktree that sets core.hooksPath for itself includes it once more.
func (j *job) setGitConfig(settings string, paths []hooksPath) {
	own := filepath.Join(j.state, "gitconfig")
	if j.disown(own); settings != "" {
		j.own(own, []byte(fileHeader+settings), plan.Text)
	}
	j.setInclude(filepath.Join(j.base, "config"), own, settings != "")
	for _, worktree := range j.worktrees {
		overrides := slices.ContainsFunc(paths, func(path hooksPath) bool { return path.place == worktree && path.scope == "worktree" })
		j.setInclude(filepath.Join(worktree.GitDir, "config.worktree"), own, overrides && strings.Contains(settings, "hooksPath"))
	}
}

// setInclude uses a condition that always holds, because `git config include.path FILE` would overwrite a plain include.
// It moves the include below any later setting that could override ours.
func (j *job) setInclude(config, included string, wanted bool) {
	relative, _ := filepath.Rel(filepath.Dir(config), included)
	block := "[includeIf \"gitdir:**\"]\n\tpath = " + filepath.ToSlash(relative) + "\n"
	_, later, _ := bytes.Cut(j.files.Read(config), []byte(block))
	if containsAny(bytes.ToLower(later), "hookspath", "[hook", "[include") {
		j.setBlock(config, block, false)
	}
	j.setBlock(config, block, wanted)
}

func containsAny(content []byte, texts ...string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return bytes.Contains(content, []byte(text)) })
}

// hooksPath is the directory where git would look for a worktree's hooks without us.
type hooksPath struct {
	place *enforce.Checkout
	// scope is git's word for the file that names dir, such as "global"; empty when none does.
	scope, dir string
}

func (j *job) hooksPaths() ([]hooksPath, error) {
	var paths []hooksPath
	for _, place := range j.places() {
		fields, err := j.gitList(place.Root, "config", "-z", "--show-scope", "--type=path", "--get-all", "core.hooksPath")
		if err != nil {
			return nil, err
		}
		path := hooksPath{place: place, dir: j.gitHooksDir()}
		for setting := range slices.Chunk(fields, 2) {
			if scope, value := setting[0], setting[1]; scope != "command" && !strings.HasSuffix(value, ownHooksSuffix) {
				path.scope, path.dir = scope, resolve(place.Root, cmp.Or(value, "/"))
			}
		}
		paths = append(paths, path)
	}
	return paths, nil
}
