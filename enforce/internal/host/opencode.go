package host

import (
	"path/filepath"
	"slices"

	"github.com/branch-guard/branch-guard/enforce/internal/config"
	"github.com/branch-guard/branch-guard/enforce/internal/disk"
	"github.com/branch-guard/branch-guard/enforce/internal/environ"
)

// PolicyHolder is the one host whose settings are a source of policy too: OpenCode.
var PolicyHolder = &Host{
	Name:    "opencode",
	Options: "OpenCode's plugin options",
	UserSettings: func(env environ.List) []string {
		if dir := OpenCodeConfigDir(env); dir != "" {
			return openCodeFilesIn(dir)
		}
		return nil
	},
	ProjectSettings: func(root, dir string) []string {
		dirs := []string{root}
		for ; dir != root && disk.Within(dir, root); dir = filepath.Dir(dir) {
			dirs = slices.Insert(dirs, 1, dir)
		}
		for _, dir := range dirs {
			dirs = append(dirs, filepath.Join(dir, ".opencode"))
		}
		return openCodeFilesIn(dirs...)
	},
	Installed: func(env environ.List, root string) (plugins []string) {
		for _, dir := range []string{OpenCodeConfigDir(env), filepath.Join(root, ".opencode")} {
			plugins = append(plugins, filepath.Join(dir, "plugins", "branch-guard"), filepath.Join(dir, "plugin", "branch-guard"))
		}
		return plugins
	},
	Policy: func(file string, content []byte) *config.Source { return config.ParseOpenCode(file, content).Source },
}

// OpenCodeConfigDir holds OpenCode's global configuration and plugins. It is empty when there is no home.
func OpenCodeConfigDir(env environ.List) string {
	return env.Dir("XDG_CONFIG_HOME", ".config", "opencode")
}

func openCodeFilesIn(dirs ...string) (files []string) {
	for _, dir := range dirs {
		files = append(files, filepath.Join(dir, "opencode.json"), filepath.Join(dir, "opencode.jsonc"))
	}
	return files
}
