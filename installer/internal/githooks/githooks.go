// Package githooks installs the git hooks, beside whatever hooks and hook tools a repository has.
package githooks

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
	"github.com/branch-guard/branch-guard/installer/internal/setup"
)

const (
	prePush              = "pre-push"
	referenceTransaction = "reference-transaction"
)

// Part is the git hooks' row in the installer's table.
func Part() setup.Part {
	return setup.Part{Name: setup.Git, Plan: install, Prove: prove, Remove: remove, Check: check}
}

// job is a run's work on the hooks.
type job struct{ *setup.Job }

func install(shared *setup.Job) (string, error) {
	return "The git hooks judge commits, merges, rebases and pushes, also under sudo.\n", job{shared}.planHooks()
}

func (j job) events() []string {
	return slices.DeleteFunc(hooks.Events(), func(event string) bool { return j.Record.NoReferenceTransaction && event == referenceTransaction })
}

// Where hooks are kept: git's own directory, ours, and that of the scripts which our stubs go on to.
func (j job) gitHooksDir() string { return filepath.Join(j.Base, "hooks") }
func (j job) ownHooksDir() string { return filepath.Join(j.State, "hooks") }
func (j job) nextDir() string     { return filepath.Join(j.State, "next") }

// planHooks takes the hooks out and puts them in again, in the way that suits the repository now.
// What ends up as it was is no change.
func (j job) planHooks() error {
	j.removeHookFiles()
	j.Record.NoReferenceTransaction = j.NoReferenceTransaction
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
		if !j.Record.Hooks {
			j.Note("A hook tool that you add later can displace the guard: run doctor after setting one up.")
		}
	}
	j.setLefthook(viaLefthook)
	j.setGitConfig(settings, paths)
	return nil
}

func remove(shared *setup.Job) error {
	j := job{shared}
	j.removeHookFiles()
	j.setLefthook(false)
	j.setGitConfig("", nil)
	j.Record.NoReferenceTransaction = false
	return nil
}

func (j job) removeHookFiles() {
	j.removeChain()
	j.Disown(j.absoluteSettingsPath())
	for _, dir := range []string{j.ownHooksDir(), j.nextDir()} {
		for _, name := range slices.Concat(forwardedAlways, forwardedIfPresent) {
			j.Disown(filepath.Join(dir, name))
		}
		j.Files.Prune(dir)
	}
}

func (j job) planStub(path, event, next string) {
	if next != "" {
		next, _ = filepath.Rel(filepath.Dir(path), next)
	}
	j.Own(path, hooks.Stub{Event: event, Binary: j.InstalledBinary(), Next: next}.Script(), plan.Executable)
}

// configHook finds the stub without an absolute path, so the repository can move, and reads it into the shell that git has started.
const configHook = `dir=${GIT_DIR:-.git}; [ -f "$dir/commondir" ] && dir=$dir/../..; . "$dir/` + setup.Product + `/hooks/%s"`

func configHookName(event string) string { return setup.Product + "-" + event }

// planConfigHooks uses the hooks of git 2.54, which run beside every hook file and whatever core.hooksPath says.
func (j job) planConfigHooks() (settings string) {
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
func (j job) setGitConfig(settings string, paths []hooksPath) {
	own := filepath.Join(j.State, "gitconfig")
	if j.Disown(own); settings != "" {
		j.Own(own, []byte(fileHeader+settings), plan.Text)
	}
	j.setInclude(filepath.Join(j.Base, "config"), own, settings != "")
	for _, worktree := range j.Worktrees {
		overrides := slices.ContainsFunc(paths, func(path hooksPath) bool { return path.place == worktree && path.scope == "worktree" })
		j.setInclude(filepath.Join(worktree.GitDir, "config.worktree"), own, overrides && strings.Contains(settings, "hooksPath"))
	}
}

// setInclude uses a condition that always holds, because `git config include.path FILE` would overwrite a plain include.
// It moves the include below any later setting that could override ours.
func (j job) setInclude(config, included string, wanted bool) {
	relative, _ := filepath.Rel(filepath.Dir(config), included)
	block := "[includeIf \"gitdir:**\"]\n\tpath = " + filepath.ToSlash(relative) + "\n"
	_, later, _ := bytes.Cut(j.Files.Read(config), []byte(block))
	if setup.ContainsAny(bytes.ToLower(later), "hookspath", "[hook", "[include") {
		j.SetBlock(config, block, false)
	}
	j.SetBlock(config, block, wanted)
}

// hooksPath is the directory where git would look for a worktree's hooks without us.
type hooksPath struct {
	place *enforce.Checkout
	// scope is git's word for the file that names dir, such as "global"; empty when none does.
	scope, dir string
}

func (j job) hooksPaths() ([]hooksPath, error) {
	var paths []hooksPath
	for _, place := range j.Places() {
		fields, err := j.GitList(place.Root, "config", "-z", "--show-scope", "--type=path", "--get-all", "core.hooksPath")
		if err != nil {
			return nil, err
		}
		path := hooksPath{place: place, dir: j.gitHooksDir()}
		for setting := range slices.Chunk(fields, 2) {
			if scope, value := setting[0], setting[1]; scope != "command" && !strings.HasSuffix(value, ownHooksSuffix) {
				path.scope, path.dir = scope, setup.Resolve(place.Root, cmp.Or(value, "/"))
			}
		}
		paths = append(paths, path)
	}
	return paths, nil
}

// sudoPath is the secure_path that most systems give sudo. The real one is readable by root alone.
const sudoPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// gitWithoutConfigHooks returns a git of the user's or sudo's that would ignore hooks in its configuration, or "".
func (j job) gitWithoutConfigHooks() string {
	programs := []string{j.OnPath("git")}
	if j.OnPath("sudo") != "" {
		programs = append(programs, enforce.Environment{"PATH=" + sudoPath}.LookPath("git"))
	}
	for _, program := range programs {
		if program != "" && !hooks.GitIsAtLeast(j.Version(program), 2, 54) {
			return program
		}
	}
	return ""
}
