package githooks

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/branch-guard/branch-guard/installer/internal/plan"
	"github.com/branch-guard/branch-guard/installer/internal/setup"
)

const ownHooksSuffix = "/" + setup.Product + "/hooks"

// forwardedAlways are the hooks that keep working when they are added after the install.
var forwardedAlways = []string{
	"applypatch-msg", "commit-msg", "post-applypatch", "post-checkout", "post-commit", "post-merge", "post-receive", "post-rewrite",
	"post-update", "pre-applypatch", "pre-auto-gc", "pre-commit", "pre-merge-commit", prePush, "pre-rebase", "pre-receive",
	"prepare-commit-msg", "sendemail-validate", "update",
}

// forwardedIfPresent are the hooks that git starts very often, or whose mere presence changes what it does.
var forwardedIfPresent = []string{
	referenceTransaction, "post-index-change", "proc-receive", "push-to-checkout",
	"p4-changelist", "p4-post-changelist", "p4-pre-submit", "p4-prepare-changelist",
}

// forwarder asks git each time, so the user's hooks follow a later change of core.hooksPath, such as husky's first run.
const forwarder = `# Runs the hook that git would run if core.hooksPath did not name our directory.
dir=${0%/*}/../../hooks
while IFS= read -r setting; do
	case $setting in *` + ownHooksSuffix + `) ;; 'core.hookspath '*) dir=${setting#* } ;; esac
done <<END
$(git config --type=path --get-regexp '^core\.hookspath$')
END
[ -x "$dir/${0##*/}" ] && exec "$dir/${0##*/}" "$@"
`

// needsRedirect reports whether stubs in git's own hooks directory would not run, now or once husky
// has been set up, or would land in a directory that is shared through a link.
func (j job) needsRedirect(paths []hooksPath) bool {
	if file := j.Files.Get(j.gitHooksDir()); file != nil && file.Link != "" {
		return true
	}
	return slices.ContainsFunc(paths, func(path hooksPath) bool { return path.dir != j.gitHooksDir() || j.expectsHusky(path.place.Root) })
}

// expectsHusky yields to pre-commit and lefthook, which refuse to install while core.hooksPath is set.
func (j job) expectsHusky(root string) bool {
	named := setup.Exists(filepath.Join(root, ".husky")) || setup.ContainsAny(j.Files.Read(filepath.Join(root, "package.json")), `"husky"`)
	return named && !setup.Exists(filepath.Join(root, ".pre-commit-config.yaml")) && !j.usesLefthook()
}

// planRedirect points core.hooksPath at our own directory, whose scripts go on to the user's hooks.
func (j job) planRedirect(paths []hooksPath) (settings string) {
	for _, name := range slices.Concat(forwardedAlways, forwardedIfPresent) {
		forward := slices.Contains(forwardedAlways, name) ||
			slices.ContainsFunc(paths, func(path hooksPath) bool { return setup.Exists(filepath.Join(path.dir, name)) })
		path, next := filepath.Join(j.ownHooksDir(), name), ""
		guarded := slices.Contains(j.events(), name)
		if forward {
			if next = path; guarded {
				next = filepath.Join(j.nextDir(), name)
			}
			j.Own(next, forwarderScript(name, forwarder), plan.Executable)
		}
		if guarded {
			j.planStub(path, name, next)
		}
	}
	return j.redirectSettings()
}

func forwarderScript(name, body string) []byte {
	script := scriptHeader + body
	if name == prePush {
		script += lfsFallback
	}
	return []byte(script + "exit 0\n")
}

func (j job) absoluteSettingsPath() string { return filepath.Join(j.State, "gitconfig-absolute") }

// redirectSettings names our directory absolutely while the repository is where it was installed, as linked
// worktrees and --git-dir need. Once it has moved, the relative path keeps the main checkout's hooks running.
func (j job) redirectSettings() string {
	const setting = "[core]\n\thooksPath = %s\n"
	absolute := fmt.Sprintf(setting, configValue(filepath.ToSlash(j.ownHooksDir())))
	if filepath.Base(j.Base) != ".git" || strings.Contains(j.Base, "\n") {
		return absolute
	}
	j.Own(j.absoluteSettingsPath(), []byte(fileHeader+absolute), plan.Text)
	settings := fmt.Sprintf(setting, ".git"+ownHooksSuffix)
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(filepath.ToSlash(j.Base))
	for _, pattern := range []string{literal, literal + "/"} {
		settings += fmt.Sprintf("[includeIf %s]\n\tpath = %s\n", configValue("gitdir:"+pattern), filepath.Base(j.absoluteSettingsPath()))
	}
	return settings
}
