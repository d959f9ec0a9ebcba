package enforce

import (
	"path/filepath"
	"slices"

	"github.com/branch-guard/branch-guard/enforce/internal/config"
	"github.com/branch-guard/branch-guard/enforce/internal/disk"
	"github.com/branch-guard/branch-guard/enforce/internal/repo"
)

var openCodeNames = []string{"opencode.json", "opencode.jsonc"}

// sources returns the user's sources, then those of the directory that the command started in.
func (g *Guard) sources() []config.Source { return g.sourcesFor(nil) }

// sourcesFor is sources for an operation on r. A repository with no policy of its own gets the starting directory's.
func (g *Guard) sourcesFor(r *repo.Repo) []config.Source {
	if path := g.options.PolicyFile; path != "" {
		content, err := disk.Read(path, config.MaxSize)
		source := config.Unreadable(path, err)
		if err == nil {
			source = config.Parse(path, content)
		}
		source.User = true
		return []config.Source{source}
	}
	var own project
	if r != nil {
		own = g.projectOf(r)
	}
	if !own.binds() {
		own = g.startProject()
	}
	return slices.Concat(g.userSources(), own.sources)
}

func (g *Guard) userSources() []config.Source {
	if g.userRead {
		return g.user
	}
	g.userRead = true
	found := readProject(readFile, g.UserPolicyFile(), g.userOpenCodeFiles())
	for _, source := range found.sources {
		source.User = true
		g.user = append(g.user, source)
	}
	if options := g.options.HostOptions; len(options) > len("null") && !found.hasEntry && !g.startProject().hasEntry {
		source := config.Parse("OpenCode's plugin options", options)
		g.user = append(g.user, source)
	}
	return g.user
}

func (g *Guard) userOpenCodeFiles() []string {
	if dir := g.OpenCodeConfigDir(); dir != "" {
		return openCodeFilesIn(dir)
	}
	return nil
}

func openCodeFilesIn(dirs ...string) []string {
	var files []string
	for _, dir := range dirs {
		for _, name := range openCodeNames {
			files = append(files, filepath.Join(dir, name))
		}
	}
	return files
}

// projectOpenCodeFiles lists a project's OpenCode files in the order in which OpenCode loads them.
func (g *Guard) projectOpenCodeFiles(root string) []string {
	dirs := []string{root}
	for dir := g.repos.Real(g.options.Dir); dir != root && disk.Within(dir, root); dir = filepath.Dir(dir) {
		dirs = slices.Insert(dirs, 1, dir)
	}
	for _, dir := range dirs {
		dirs = append(dirs, filepath.Join(dir, ".opencode"))
	}
	return openCodeFilesIn(dirs...)
}

// Source is a file that holds settings of ours.
type Source struct {
	Path string
	// User marks the user's own files, as opposed to a project's.
	User bool
	// HasPolicy reports a valid default, branches or repos.
	HasPolicy bool
	// Err is the first fault, with its file and line. While there is one, mutations are denied.
	Err error
	// Warnings describes the rules that can never match.
	Warnings []string
}

// Sources returns the sources that apply in Dir.
func (g *Guard) Sources() []Source {
	var all []Source
	for _, source := range g.sources() {
		all = append(all, Source{
			Path: source.Path, User: source.User, HasPolicy: source.Policy != nil, Err: source.Err, Warnings: g.deadRules(source),
		})
	}
	return all
}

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
	global := g.userOpenCodeFiles()
	for i, file := range slices.Concat(global, g.projectOpenCodeFiles(g.startRoot())) {
		content, err := readFile(file)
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

func (g *Guard) startRoot() string {
	if r, err := g.startRepo(); err == nil {
		return r.Root
	}
	return g.repos.Real(g.options.Dir)
}
