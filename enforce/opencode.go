package enforce

import (
	"slices"

	"github.com/branch-guard/branch-guard/enforce/internal/config"
	"github.com/branch-guard/branch-guard/enforce/internal/host"
	"github.com/branch-guard/branch-guard/enforce/internal/sources"
)

// This file serves the installer, which has to read OpenCode's configuration as the engine does.

// OpenCodeConfigDir holds OpenCode's global configuration and plugins. It is empty when there is no home.
func (g *Guard) OpenCodeConfigDir() string { return host.OpenCodeConfigDir(g.workspace.Env) }

// PluginEntry is one entry of a plugins list in OpenCode's configuration.
type PluginEntry struct {
	File, Package string
	// User marks the global configuration. Ours marks this plugin, or the opencode-branch-guard that it replaces.
	User, Ours bool
	// Options is standard JSON, or nil.
	Options []byte
}

// Plugins returns the plugin entries that apply in Dir, in the order in which OpenCode loads them.
func (g *Guard) Plugins() []PluginEntry {
	var all []PluginEntry
	w := g.workspace
	global := host.PolicyHolder.UserSettings(w.Env)
	for i, file := range slices.Concat(global, host.PolicyHolder.ProjectSettings(w.Root(), w.Repos.Real(w.Dir))) {
		content, err := sources.ReadFile(file)
		if err != nil {
			continue
		}
		for _, plugin := range config.ParseOpenCode(file, content).Plugins {
			all = append(all, PluginEntry{
				File: file, Package: plugin.Package, User: i < len(global), Ours: config.IsOurs(plugin.Package), Options: slices.Clone(plugin.Options),
			})
		}
	}
	return all
}
