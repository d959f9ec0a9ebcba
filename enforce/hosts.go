package enforce

import "github.com/branch-guard/branch-guard/enforce/internal/host"

// Host is a program that runs a coding agent.
type Host struct {
	// Name is the host's name in the log and on the command line.
	Name string
	// Markers are the variables that it sets for its agent's commands, as NAME=value, or NAME= for any value.
	Markers []string

	row *host.Host
}

type (
	// Registration is what one of a host's settings files says about the guard.
	Registration = host.Registration
	// HostHook is one entry that runs the guard.
	HostHook = host.Hook
)

// Hosts returns every host that the guard knows.
func Hosts() []Host {
	hosts := make([]Host, len(host.All))
	for i, row := range host.All {
		hosts[i] = Host{row.Name, row.Markers, row}
	}
	return hosts
}

// Dir returns the directory of the user's settings. It is empty when there is no home.
func (h Host) Dir(env Environment) string { return h.row.Dir(env) }

// Settings lists the files that may register the guard or switch it off: the user's, and unless root is empty a project's.
func (h Host) Settings(env Environment, root string) []string {
	if root == "" {
		return h.row.UserSettings(env)
	}
	return append(h.row.UserSettings(env), h.row.ProjectSettings(root, root)...)
}

// Read returns what the content of such a file says.
func (h Host) Read(file string, content []byte) Registration { return h.row.Read(file, content) }
