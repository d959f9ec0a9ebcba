package installer

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/branch-guard/branch-guard/hooks"
	"github.com/branch-guard/branch-guard/installer/internal/plan"
)

func (d *doctor) checkHooks() {
	switch {
	case !d.record.Hooks && d.record.Plugin && d.Only == "":
		d.ok("hooks", "left out by --only opencode")
		return
	case !d.record.Hooks && d.damage == nil:
		d.fault("hooks", "not installed", printable("%s", d.command("install-hooks", "-C", d.checkout.Root)))
		return
	}
	if version, reached := d.probeHooks(); reached && d.checkVersion("hooks", version, d.reinstall()) {
		d.ok("hooks", printable("%s reach release %s", strings.Join(d.events(), ", "), version))
	}
}

// probeHooks reports the hooks that do not reach the binary. Those that fail alike share a line.
func (d *doctor) probeHooks() (version string, reached bool) {
	wiring, err := d.readWiring()
	if err != nil {
		d.fault("hooks", printable("%s", err), d.reinstall())
		return "", false
	}
	failing, reached := map[string][]string{}, true
	for _, event := range d.events() {
		if version, err = d.probeHook(wiring, event); err == nil {
			continue
		}
		reached = false
		switchName := "hook." + event + ".enabled"
		if setting, _ := d.gitList(d.place.Root, "config", "-z", "--show-scope", "--type=bool", "--get", switchName); len(setting) == 2 && setting[1] == "false" {
			d.fault("hooks", event+": switched off by "+switchName, printable("git -C %s config --%s --unset %s", shellWord(d.place.Root), setting[0], switchName))
		} else {
			failing[err.Error()] = append(failing[err.Error()], event)
		}
	}
	for _, cause := range slices.Sorted(maps.Keys(failing)) {
		d.fault("hooks", printable("%s: %s", strings.Join(failing[cause], ", "), cause), d.reinstall())
	}
	return version, reached
}

// proveHooks makes a problem of each hook that does not fire although it has just been installed.
func (j *job) proveHooks() {
	d := &doctor{job: j}
	for _, d.place = range j.places() {
		d.probeHooks()
	}
	for _, f := range d.findings {
		if f.mend == d.reinstall() {
			j.problem("In %s, %s.", f.places[0].Root, f.text)
		} else {
			j.problem("In %s, %s. To mend it: %s", f.places[0].Root, f.text, f.mend)
		}
	}
}

// checkUpkeep finds what install would change although our hooks fire: a hook of the user's
// that is not forwarded, a stub of an older release, or a tool that is about to displace us.
func (d *doctor) checkUpkeep() {
	options := d.Options
	options.NoReferenceTransaction = d.record.NoReferenceTransaction
	trial, err := newJob(d.ctx, options)
	if err == nil {
		err = trial.planHooks()
	}
	if err != nil {
		d.fault("hooks", printable("%s", err), d.reinstall())
		return
	}
	// It is no fault that a displaced hook has a new neighbour, or that lefthook has left a file of ours unused.
	changes := slices.DeleteFunc(trial.files.Changes(), func(change plan.Change) bool {
		return change.After == nil || filepath.Dir(change.Path) == d.displacedDir() || strings.HasSuffix(change.Path, lefthookSuffix)
	})
	if len(changes) > 0 {
		d.fault("hooks", printable("their set-up no longer suits this release, this git or your other hooks, starting with %s", d.short(changes[0].Path)), d.reinstall())
	}
	for _, problem := range trial.problems {
		d.fault("hooks", problem, "do that, then run "+d.reinstall())
	}
}

// wiring is where git looks for hooks in one worktree.
type wiring struct {
	dir string
	// commands holds the keys that define a hook in git's configuration.
	commands []string
}

func (d *doctor) readWiring() (wiring, error) {
	dir, err := d.git(d.place.Root, "rev-parse", "--git-path", "hooks")
	if err != nil {
		return wiring{}, err
	}
	commands, err := d.gitList(d.place.Root, "config", "-z", "--name-only", "--get-regexp", `^hook\..*\.command$`)
	return wiring{resolve(d.place.Root, strings.TrimSuffix(dir, "\n")), commands}, err
}

// probeHook returns the release of the binary that git reaches for an event.
func (d *doctor) probeHook(w wiring, event string) (version string, err error) {
	argv, err := d.hookCommand(w, event)
	if err != nil {
		return "", err
	}
	stdout, stderr, err := d.run(d.place.Root, []string{hooks.ProbeVariable + "=1"}, argv[0], argv[1:]...)
	_, reply, answered := strings.Cut(stdout+stderr, product+"-probe "+event+" ")
	switch {
	case answered && err != nil:
		return firstLine(reply), nil
	case !exists(d.installedBinary()):
		return "", fmt.Errorf("the binary %s is missing", d.short(d.installedBinary()))
	}
	return "", fmt.Errorf("the guard does not answer: %s", cmp.Or(firstLine(stderr), fmt.Sprint(cmp.Or(err, errors.New("the hook just passes")))))
}

// hookCommand returns a command that runs our hook as git does, but nobody else's.
func (d *doctor) hookCommand(w wiring, event string) ([]string, error) {
	if slices.Contains(w.commands, "hook."+configHookName(event)+".command") {
		return d.configHookCommand(w, event)
	}
	dir, path := w.dir, filepath.Join(w.dir, event)
	if isPreCommitScript(d.files.Read(path)) && d.files.Runs(path) {
		// That script would go on to stash changes and run linters after our hook has refused.
		path += preCommitSuffix
	}
	switch script := d.files.Read(path); {
	case hooks.IsStub(script), d.callsOurStub(script) && exists(filepath.Join(d.ownHooksDir(), event)):
	case dir != d.gitHooksDir() && dir != d.ownHooksDir():
		return nil, fmt.Errorf("core.hooksPath sends git to %s, past the guard", d.short(dir))
	case script == nil:
		return nil, fmt.Errorf("missing from %s", d.short(dir))
	default:
		return nil, fmt.Errorf("another hook has taken the guard's place in %s", d.short(dir))
	}
	if !d.files.Runs(path) {
		return nil, errors.New("not executable, so git skips it")
	}
	return append(interpreter(), path), nil
}

// callsOurStub reports whether a script of lefthook's reaches us before it starts lefthook.
func (d *doctor) callsOurStub(script []byte) bool {
	if !isLefthookScript(script) || !exists(filepath.Join(d.base, lefthookRCName)) {
		return false
	}
	return containsAny(script, lefthookRCName) || slices.ContainsFunc(d.allLefthookConfigs(d.place.Root), func(config string) bool {
		rc, set := d.lefthookRCOf(d.place.Root, config)
		return set && containsAny(d.files.Read(rc), lefthookRCName)
	})
}

func (d *doctor) configHookCommand(w wiring, event string) ([]string, error) {
	if old := d.gitWithoutConfigHooks(); old != "" {
		return nil, fmt.Errorf("defined in git's configuration, which %s is too old to read", old)
	}
	argv := []string{d.onPath("git"), "-c", "core.hooksPath=/dev/null"}
	for _, name := range w.commands {
		if hook := strings.TrimSuffix(name, ".command"); hook != "hook."+configHookName(event) {
			argv = append(argv, "-c", hook+".enabled=false")
		}
	}
	return append(argv, "hook", "run", event), nil
}

// interpreter is what runs a script where the system cannot do so itself.
func interpreter() []string {
	if runtime.GOOS == "windows" {
		return []string{"git", "-c", "alias.run-script=!sh", "run-script"} // Git knows where its sh is.
	}
	return nil
}
