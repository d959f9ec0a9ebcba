// Package enforce is branch-guard's policy engine. It turns a shell command or
// a git invocation into operations, and judges each by its branch and
// repository. Judging reads the disk; it never runs the command.
package enforce

import (
	"cmp"
	"path/filepath"

	"github.com/branch-guard/branch-guard/enforce/internal/config"
	"github.com/branch-guard/branch-guard/enforce/internal/environ"
	"github.com/branch-guard/branch-guard/enforce/internal/policy"
	"github.com/branch-guard/branch-guard/enforce/internal/repo"
)

// PolicyFileName is the name of a project's policy, at the root of its checkout.
const PolicyFileName = ".branch-guard.jsonc"

const productDir = "branch-guard"

// Options says where and for whom a Guard judges.
type Options struct {
	// Dir is the absolute directory that the command, hook or session started in.
	Dir string
	// Env is the command's whole environment, as NAME=value; the last of a name wins.
	// The guard's own HOME, XDG_* and GIT_* come from here too.
	Env []string
	// Workdir, when set, is where the command runs: relative to Dir, absolute, or starting with ~.
	Workdir string
	// Shell is the name or path of the shell that runs the command. Empty means bash.
	Shell string
	// PolicyFile, when set, replaces every other source.
	PolicyFile string
	// HostOptions is the JSON options that OpenCode gave the plugin. It counts only when no file shows our entry.
	HostOptions []byte
	// Person skips the sources whose hooks.applyTo is "agents".
	Person bool
}

// Guard judges against the disk as it is now. It reads lazily and remembers
// what it read, so make a new one for each request. It is not for concurrent use.
type Guard struct {
	options Options
	home    string
	repos   *repo.Finder

	user     []config.Source
	userRead bool
	projects map[string]project
	policies map[*policy.Policy]*policy.Policy
}

// New returns a Guard. It reads nothing yet.
func New(options Options) *Guard {
	g := &Guard{options: options, projects: map[string]project{}, policies: map[*policy.Policy]*policy.Policy{}}
	g.home, g.repos = cmp.Or(g.getenv("HOME"), g.getenv("USERPROFILE")), repo.NewFinder(g.getenv)
	return g
}

func (g *Guard) getenv(name string) string { return Environment(g.options.Env).Get(name) }

// Environment is a whole environment, as NAME=value. The last of a name wins.
type Environment = environ.List

// xdgPath is empty without a home, so that nothing is looked up in the working directory.
func (g *Guard) xdgPath(variable, fallback, below string) string {
	if base := g.getenv(variable); filepath.IsAbs(base) {
		return filepath.Join(base, below)
	}
	if filepath.IsAbs(g.home) {
		return filepath.Join(g.home, fallback, below)
	}
	return ""
}

// UserPolicyFile is where the user's own policy belongs. Like the directories below, it is empty when there is no home.
func (g *Guard) UserPolicyFile() string {
	return g.xdgPath("XDG_CONFIG_HOME", ".config", productDir+"/config.jsonc")
}

// OpenCodeConfigDir holds OpenCode's global configuration and plugins.
func (g *Guard) OpenCodeConfigDir() string {
	return g.xdgPath("XDG_CONFIG_HOME", ".config", "opencode")
}

// DataDir holds the installed binary.
func (g *Guard) DataDir() string { return g.xdgPath("XDG_DATA_HOME", ".local/share", productDir) }

// StateDir holds the log and other state.
func (g *Guard) StateDir() string { return g.xdgPath("XDG_STATE_HOME", ".local/state", productDir) }
