// Package host is the table of agent hosts: all that the engine knows of them.
package host

import (
	"github.com/branch-guard/branch-guard/enforce/internal/config"
	"github.com/branch-guard/branch-guard/enforce/internal/environ"
)

// Host is a program that runs a coding agent. Its paths are absolute if the given directories are.
type Host struct {
	// Name is its front in the log.
	Name string
	// UserSettings and ProjectSettings list the files that may register the guard, in the order in which the host
	// loads them. They are ours only while they mention us. The session starts in dir, which may lie below root.
	UserSettings    func(env environ.List) []string
	ProjectSettings func(root, dir string) []string
	// Installed lists what is wholly ours, and hidden from git. It may be nil.
	Installed func(env environ.List, root string) []string
	// Policy returns what our entry in a settings file holds, or nil without one. Only PolicyHolder has it.
	Policy func(file string, content []byte) *config.Source
	// Options names the options that the host hands to our plugin, in messages.
	Options string
}

// All is the table.
var All = []*Host{PolicyHolder}
