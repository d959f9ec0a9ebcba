package githooks

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/branch-guard/branch-guard/hooks"
	"github.com/branch-guard/branch-guard/installer/internal/setup"
)

// wiring is where git looks for hooks in one worktree.
type wiring struct {
	// kind is that of the worktree's configuration. dir may be relative to its root.
	kind, dir string
	// commands holds the command of each hook in git's configuration, by name, and switchedOff the scope that disables an event.
	commands, switchedOff map[string]string
}

func (d doctor) readWiring() (wiring, error) {
	kind := d.kindOf(d.Place)
	if w, known := d.wirings[kind]; known {
		return w, nil
	}
	dir, err := d.Git(d.Place.Root, "rev-parse", "--git-path", "hooks")
	if err != nil {
		return wiring{}, err
	}
	settings, err := d.GitList(d.Place.Root, "config", "-z", "--show-scope", "--type=bool-or-str", "--get-regexp", `^hook\..*\.(command|enabled)$`)
	if err != nil {
		return wiring{}, err
	}
	w := wiring{kind, strings.TrimSuffix(dir, "\n"), map[string]string{}, map[string]string{}}
	for setting := range slices.Chunk(settings, 2) {
		key, value, _ := strings.Cut(strings.TrimPrefix(setting[1], "hook."), "\n")
		if name, ok := strings.CutSuffix(key, ".command"); ok {
			w.commands[name] = value
		} else if name = strings.TrimSuffix(key, ".enabled"); value == "false" {
			w.switchedOff[name] = setting[0]
		} else {
			delete(w.switchedOff, name)
		}
	}
	d.wirings[kind] = w
	return w, nil
}

func (d doctor) probeHook(w wiring, event string) answer {
	argv, err := d.hookCommand(w, event)
	if err != nil {
		return answer{err: err}
	}
	key := strings.Join(append([]string{w.kind}, argv...), "\x00")
	if _, known := d.answers[key]; !known {
		d.answers[key] = d.ask(d.Place.Root, event, argv)
	}
	return d.answers[key]
}

// ask runs a hook as a probe.
func (d doctor) ask(dir, event string, argv []string) answer {
	stdout, stderr, err := d.Run(dir, []string{hooks.ProbeVariable + "=1"}, argv[0], argv[1:]...)
	_, reply, answered := strings.Cut(stdout+stderr, setup.Product+"-probe "+event+" ")
	if answered && err != nil {
		return answer{version: setup.FirstLine(reply)}
	}
	if info, err := os.Stat(d.InstalledBinary()); err != nil || info.Size() == 0 {
		return answer{err: fmt.Errorf("the binary %s is missing or empty", d.Short(d.InstalledBinary()))}
	}
	return answer{err: fmt.Errorf("the guard does not answer: %s", cmp.Or(setup.FirstLine(stderr), fmt.Sprint(cmp.Or(err, errors.New("the hook just passes")))))}
}

// hookCommand returns a command that runs our hook as git does, but nobody else's.
func (d doctor) hookCommand(w wiring, event string) ([]string, error) {
	switch command := w.commands[configHookName(event)]; {
	case d.job.global && command != "" && d.job.hasConfigHooks(d.OnPath("git")):
		return d.configHookCommand(w, event), nil
	case !d.job.global && strings.Contains(command, `"$dir`+ownHooksSuffix):
		if old := d.job.gitWithoutConfigHooks(); old != "" {
			return nil, fmt.Errorf("defined in git's configuration, which %s is too old to read", old)
		}
		return d.configHookCommand(w, event), nil
	}
	dir := setup.Resolve(d.Place.Root, w.dir)
	path := filepath.Join(dir, event)
	if hooks.RunsLegacyHook(d.Files.Read(path)) && d.Files.Runs(path) {
		// That script would go on to stash changes and run linters after our hook has refused.
		path += preCommitSuffix
	}
	switch script := d.Files.Read(path); {
	case hooks.IsStub(script) && !d.job.global && setup.ContainsAny(script, " hook --global "):
		return nil, errors.New("only your global hooks run")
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

func (d doctor) configHookCommand(w wiring, event string) []string {
	argv := []string{d.OnPath("git"), "-c", "core.hooksPath=/dev/null"}
	for _, name := range slices.Sorted(maps.Keys(w.commands)) {
		if name != configHookName(event) {
			argv = append(argv, "-c", "hook."+name+".enabled=false")
		}
	}
	return append(argv, "hook", "run", event)
}

// interpreter is what runs a script where the system cannot do so itself.
func interpreter() []string {
	if runtime.GOOS == "windows" {
		return []string{"git", "-c", "alias.run-script=!sh", "run-script"} // Git knows where its sh is.
	}
	return nil
}
