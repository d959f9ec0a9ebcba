package githooks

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
	"github.com/branch-guard/branch-guard/installer/internal/setup"
)

// doctor examines the hooks.
type doctor struct {
	*setup.Doctor
	job job
}

func check(shared *setup.Doctor) {
	d := doctor{shared, job{shared.Job}}
	for range d.Each() {
		d.checkHooks()
	}
	if d.Record.Hooks && !slices.ContainsFunc(d.Findings, func(f *setup.Finding) bool { return f.Topic == "hooks" && f.Mend != "" }) {
		d.checkUpkeep()
	}
}

func (d doctor) checkHooks() {
	switch {
	case !d.Record.Hooks && d.Record.Plugin && len(d.Only) == 0:
		d.OK("hooks", "left out by --only opencode")
		return
	case !d.Record.Hooks && d.Damage == nil:
		d.Fault("hooks", "not installed", setup.Printable("%s", d.Command("install-hooks", "-C", d.Checkout.Root)))
		return
	}
	if version, reached := d.probeHooks(); reached && d.CheckVersion("hooks", version, d.Reinstall()) {
		d.OK("hooks", setup.Printable("%s reach release %s", strings.Join(d.job.events(), ", "), version))
	}
}

// probeHooks reports the hooks that do not reach the binary. Those that fail alike share a line.
func (d doctor) probeHooks() (version string, reached bool) {
	wiring, err := d.readWiring()
	if err != nil {
		d.Fault("hooks", setup.Printable("%s", err), d.Reinstall())
		return "", false
	}
	failing, reached := map[string][]string{}, true
	for _, event := range d.job.events() {
		if version, err = d.probeHook(wiring, event); err == nil {
			continue
		}
		reached = false
		switchName := "hook." + event + ".enabled"
		if setting, _ := d.GitList(d.Place.Root, "config", "-z", "--show-scope", "--type=bool", "--get", switchName); len(setting) == 2 && setting[1] == "false" {
			d.Fault("hooks", event+": switched off by "+switchName, setup.Printable("git -C %s config --%s --unset %s", setup.ShellWord(d.Place.Root), setting[0], switchName))
		} else {
			failing[err.Error()] = append(failing[err.Error()], event)
		}
	}
	for _, cause := range slices.Sorted(maps.Keys(failing)) {
		d.Fault("hooks", setup.Printable("%s: %s", strings.Join(failing[cause], ", "), cause), d.Reinstall())
	}
	return version, reached
}

// prove makes a problem of each hook that does not fire although it has just been installed.
func prove(j *setup.Job) {
	d := doctor{&setup.Doctor{Job: j}, job{j}}
	for range d.Each() {
		d.probeHooks()
	}
	for _, f := range d.Findings {
		if f.Mend == d.Reinstall() {
			j.Problem("In %s, %s.", f.Places[0].Root, f.Text)
		} else {
			j.Problem("In %s, %s. To mend it: %s", f.Places[0].Root, f.Text, f.Mend)
		}
	}
}

// checkUpkeep finds what install would change although our hooks fire: a hook of the user's
// that is not forwarded, a stub of an older release, or a tool that is about to displace us.
func (d doctor) checkUpkeep() {
	options := d.Options
	options.NoReferenceTransaction = d.Record.NoReferenceTransaction
	trial, err := setup.New(d.Ctx, options)
	if err == nil {
		err = job{trial}.planHooks()
	}
	if err != nil {
		d.Fault("hooks", setup.Printable("%s", err), d.Reinstall())
		return
	}
	// It is no fault that a displaced hook has a new neighbour, or that lefthook has left a file of ours unused.
	changes := slices.DeleteFunc(trial.Files.Changes(), func(change plan.Change) bool {
		return change.After == nil || filepath.Dir(change.Path) == d.job.displacedDir() || strings.HasSuffix(change.Path, lefthookSuffix)
	})
	if len(changes) > 0 {
		d.Fault("hooks", setup.Printable("their set-up no longer suits this release, this git or your other hooks, starting with %s", d.Short(changes[0].Path)), d.Reinstall())
	}
	for _, problem := range trial.Problems {
		d.Fault("hooks", problem, "do that, then run "+d.Reinstall())
	}
}

// wiring is where git looks for hooks in one worktree.
type wiring struct {
	dir string
	// commands holds the keys that define a hook in git's configuration.
	commands []string
}

func (d doctor) readWiring() (wiring, error) {
	dir, err := d.Git(d.Place.Root, "rev-parse", "--git-path", "hooks")
	if err != nil {
		return wiring{}, err
	}
	commands, err := d.GitList(d.Place.Root, "config", "-z", "--name-only", "--get-regexp", `^hook\..*\.command$`)
	return wiring{setup.Resolve(d.Place.Root, strings.TrimSuffix(dir, "\n")), commands}, err
}

// probeHook returns the release of the binary that git reaches for an event.
func (d doctor) probeHook(w wiring, event string) (version string, err error) {
	argv, err := d.hookCommand(w, event)
	if err != nil {
		return "", err
	}
	stdout, stderr, err := d.Run(d.Place.Root, []string{hooks.ProbeVariable + "=1"}, argv[0], argv[1:]...)
	_, reply, answered := strings.Cut(stdout+stderr, setup.Product+"-probe "+event+" ")
	switch {
	case answered && err != nil:
		return setup.FirstLine(reply), nil
	case !setup.Exists(d.InstalledBinary()):
		return "", fmt.Errorf("the binary %s is missing", d.Short(d.InstalledBinary()))
	}
	return "", fmt.Errorf("the guard does not answer: %s", cmp.Or(setup.FirstLine(stderr), fmt.Sprint(cmp.Or(err, errors.New("the hook just passes")))))
}

// hookCommand returns a command that runs our hook as git does, but nobody else's.
func (d doctor) hookCommand(w wiring, event string) ([]string, error) {
	if slices.Contains(w.commands, "hook."+configHookName(event)+".command") {
		return d.configHookCommand(w, event)
	}
	dir, path := w.dir, filepath.Join(w.dir, event)
	if isPreCommitScript(d.Files.Read(path)) && d.Files.Runs(path) {
		// That script would go on to stash changes and run linters after our hook has refused.
		path += preCommitSuffix
	}
	switch script := d.Files.Read(path); {
	case hooks.IsStub(script), d.callsOurStub(script) && setup.Exists(filepath.Join(d.job.ownHooksDir(), event)):
	case dir != d.job.gitHooksDir() && dir != d.job.ownHooksDir():
		return nil, fmt.Errorf("core.hooksPath sends git to %s, past the guard", d.Short(dir))
	case script == nil:
		return nil, fmt.Errorf("missing from %s", d.Short(dir))
	default:
		return nil, fmt.Errorf("another hook has taken the guard's place in %s", d.Short(dir))
	}
	if !d.Files.Runs(path) {
		return nil, errors.New("not executable, so git skips it")
	}
	return append(interpreter(), path), nil
}

// callsOurStub reports whether a script of lefthook's reaches us before it starts lefthook.
func (d doctor) callsOurStub(script []byte) bool {
	if !isLefthookScript(script) || !setup.Exists(filepath.Join(d.Base, lefthookRCName)) {
		return false
	}
	return setup.ContainsAny(script, lefthookRCName) || slices.ContainsFunc(d.job.allLefthookConfigs(d.Place.Root), func(config string) bool {
		rc, set := d.job.lefthookRCOf(d.Place.Root, config)
		return set && setup.ContainsAny(d.Files.Read(rc), lefthookRCName)
	})
}

func (d doctor) configHookCommand(w wiring, event string) ([]string, error) {
	if old := d.job.gitWithoutConfigHooks(); old != "" {
		return nil, fmt.Errorf("defined in git's configuration, which %s is too old to read", old)
	}
	argv := []string{d.OnPath("git"), "-c", "core.hooksPath=/dev/null"}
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
