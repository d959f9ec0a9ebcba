package installer

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/branch-guard/branch-guard/installer/internal/jsonc"
	"github.com/branch-guard/branch-guard/opencodeplugin"
)

func (d *doctor) checkPlugin() {
	var copies []registration
	for _, r := range d.registrations(d.place) {
		if r.kind != relay {
			d.reportRival(r)
		} else if at := slices.IndexFunc(copies, r.sameCopy); at < 0 {
			copies = append(copies, r)
		} else if r.File != "" {
			copies[at] = r
		}
	}
	switch {
	case len(copies) == 0 && d.record.Hooks && !d.record.Plugin && d.Only == "":
		d.ok("plugin", "left out by --only git")
		return
	case len(copies) == 0 && d.place != nil && !d.record.Plugin:
		d.fault("plugin", "not installed", printable("%s", d.command("install-hooks", "-C", d.checkout.Root)))
	case len(copies) == 0:
		d.fault("plugin", "not installed", d.reinstall())
	default:
		// OpenCode loads the user's plugins first, and refuses a second one with the same id.
		first := max(slices.IndexFunc(copies, func(r registration) bool { return r.User }), 0)
		loaded := copies[first]
		d.checkRelay(loaded)
		for _, r := range slices.Delete(copies, first, first+1) {
			d.reportDuplicate(r, loaded)
		}
	}
	d.checkOpenCode()
}

func (r registration) sameCopy(other registration) bool { return r.path == other.path }

func (d *doctor) reportRival(r registration) {
	what, mend := d.describe(r), printable("remove %s", d.describe(r))
	switch r.kind {
	case switchOff:
		d.fault("plugin", printable("%s switches it off", what), mend)
	case originalGuard:
		if r.File != "" {
			mend = d.pluginMend(r)
		}
		d.fault("plugin", printable("%s loads the original plugin, which has the same id", what), mend)
	default:
		if r.File != "" && r.User {
			mend = printable("%s --migrate-review", d.installCommand(true))
		}
		d.fault("plugin", printable("%s loads a plugin that can turn our denials into approvals", what), mend)
	}
}

func (d *doctor) pluginMend(r registration) string {
	if r.User || d.record.Plugin {
		return printable("%s", d.installCommand(r.User))
	}
	return printable("%s", d.command("install-hooks", "--only", string(OpenCode), "-C", d.checkout.Root))
}

// reportDuplicate lets pass a project's copy that a team shares or that carries options: nobody can do without it.
func (d *doctor) reportDuplicate(r, loaded registration) {
	text, mend := printable("%s duplicates %s, and OpenCode reports it as failed", d.describe(r), d.describe(loaded)), printable("remove %s", d.describe(r))
	if d.place != nil && r.path == d.pluginDir(d.place) {
		mend = d.pluginMend(r)
		if d.loadTracked(d.place) == nil && (r.File != "" || d.tracked[filepath.Join(r.path, relayEntry)]) {
			text, mend = text+"; the project's policy applies all the same", ""
		}
	}
	d.fault("plugin", text, mend)
}

func (d *doctor) checkRelay(r registration) {
	if r.path == "" {
		d.ok("plugin", printable("OpenCode fetches it for %s, so it cannot be run from here", d.describe(r)))
		return
	}
	name, mend := d.short(r.path), printable("update or remove %s", d.describe(r))
	if r.path == d.pluginDir(nil) || r.path == d.pluginDir(d.place) {
		mend = d.pluginMend(r)
	}
	if d.place != nil && r.path == d.pluginDir(d.place) {
		name = projectPluginPath
	}
	files := relayFiles(r.path)
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if content := d.files.Read(path); content == nil {
			d.fault("plugin", printable("%s lacks %s", name, filepath.Base(path)), mend)
			return
		} else if !sameText(content, files[path]) {
			d.fault("plugin", printable("%s has been edited, or is of another release: %s differs", name, filepath.Base(path)), mend)
			return
		}
	}
	if _, version, err := opencodeplugin.Probe(d.ctx, r.path, d.Env); err != nil {
		d.fault("plugin", printable("commands will ask, since its server does not start: %s", err), mend)
	} else if d.checkVersion("plugin", version, mend) {
		d.ok("plugin", printable("%s starts release %s", name, version))
	}
}

// checkOpenCode finds the ways in which OpenCode itself would go on without the plugin.
func (d *doctor) checkOpenCode() {
	dirs := []string{d.guard.OpenCodeConfigDir()}
	if d.place != nil {
		dirs = append(dirs, d.place.Root, filepath.Join(d.place.Root, ".opencode"))
	}
	for _, dir := range dirs {
		for _, name := range []string{"opencode.json", "opencode.jsonc"} {
			path := filepath.Join(dir, name)
			if err := jsonc.Check(d.files.Read(path)); err != nil {
				d.fault("opencode", printable("it skips the malformed %s: %s", d.short(path), strings.TrimPrefix(err.Error(), "hujson: ")), printable("edit %s", d.short(path)))
			}
		}
	}
	program := d.onPath("opencode")
	if program == "" {
		d.ok("opencode", "not on PATH, so its release is unchecked; the plugin needs V2")
		return
	}
	switch release := d.release(program); {
	case release == nil:
		d.fault("opencode", printable("%s --version names no release", d.short(program)), "npm install -g @opencode/cli")
	case release[0] != 2:
		d.fault("opencode", printable("%s is V%s, and the plugin runs only in V2", d.short(program), release[0]), "npm install -g @opencode/cli@2")
	default:
		d.ok("opencode", printable("%s is V2", d.short(program)))
	}
}
