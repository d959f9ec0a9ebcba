// Package op has the one description of what is done to a repository, which every stage of the engine passes on.
package op

import "github.com/branch-guard/branch-guard/enforce/internal/unknown"

// Operation is one thing that is about to be done to one branch. Inside the engine
// its text may hold the marks of package unknown; in a verdict those read "*".
type Operation struct {
	// Name is one of the policy's 17 operations, "unguard", "edit", or "pull" or "fetch" for a sync.
	Name string `json:"operation"`
	// Forms narrows Name: "force" on a push is the policy's push:force.
	Forms []string `json:"forms,omitempty"`
	// Branch is the short name of the branch acted on; empty when HEAD is detached.
	Branch string `json:"branch"`
	// Repository is the root of the checkout, or the git directory of a bare repository. It is empty outside any.
	Repository string `json:"repository"`
	// Directory is where the program runs.
	Directory string `json:"directory,omitempty"`
	// ByName marks the reset implied by moving or deleting a branch by its name.
	// It is judged only when a key of "branches" matches that branch.
	ByName bool `json:"-"`

	// Remote is the name of the configured remote that is written or synced with.
	Remote string `json:"remote,omitempty"`
	// RemoteURL is that remote's push URL as host/path, or its absolute path when it is local. It is never stored or printed.
	RemoteURL string `json:"-"`
	// Tag is the short name of the tag acted on.
	Tag string `json:"tag,omitempty"`
	// Path is the file that an edit changes, from the root of the checkout, with slashes.
	Path string `json:"path,omitempty"`
	// Actor is who does it.
	Actor Actor `json:"-"`
	// Program is the program that does it, when that is not git.
	Program string `json:"program,omitempty"`
	// Tool is the MCP tool that does it, without its server's name.
	Tool string `json:"-"`
	// Revision is what jj puts the bookmark on, in jj's words.
	Revision string `json:"-"`

	// GitDir names the repository on disk whose policy applies; it is empty when there is none yet.
	GitDir string `json:"-"`
	// Foreign marks a forge's repository that is none of the checkout's remotes.
	Foreign bool `json:"-"`
	// Scratch marks a throw-away repository, which the rules of branches leave alone.
	Scratch bool `json:"-"`
	// Fresh says that the command creates Branch, so even if unknown it is none of those that exist now.
	Fresh bool `json:"-"`
	// MaySync says that it may turn out to be a mere sync.
	MaySync bool `json:"-"`
	// Deletes is the branch that it deletes, whatever its Name.
	Deletes string `json:"-"`
	// Among, unless nil, lists the branches that an unknown Branch can be.
	Among []string `json:"-"`
	// Remotes holds the addresses of all the repository's remotes, as in RemoteURL, when the command has
	// made the repository or changed them. Nil means that they are as on disk.
	Remotes []string `json:"-"`
	// Target is the file or setting that an unguard changes.
	Target string `json:"-"`
	// Why says why Branch could not be known, where there is more to say than that it is not.
	Why string `json:"-"`
	// Fault is why the repository could not be read.
	Fault error `json:"-"`
}

// Actor is the kind of user behind an operation. The zero Actor is taken for an agent.
type Actor string

// The actors.
const (
	Agent  Actor = "agent"
	CI     Actor = "ci"
	Person Actor = "person"
)

// Call is one place in a request where a program acts. Each alternative is what it does in one possible state.
type Call struct {
	Alternatives [][]Operation
}

// Certain returns the call that does exactly these operations.
func Certain(operations ...Operation) Call { return Call{Alternatives: [][]Operation{operations}} }

// Shown returns o for people to read, with * for each unknown part.
func Shown(o Operation) Operation {
	for _, text := range []*string{&o.Name, &o.Branch, &o.Repository, &o.Directory, &o.Remote, &o.RemoteURL, &o.Tag, &o.Path, &o.Target, &o.Deletes} {
		if unknown.In(*text) {
			*text = unknown.Show(*text)
		}
	}
	return o
}
