package hooks

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/branch-guard/branch-guard/hooks/internal/process"
)

// helpers lists the git commands that others start to do a part of their work.
// A helper is judged as the command that the user gave.
var helpers = map[string][]string{
	"pull":        {"fetch", "merge", "rebase"},
	"merge":       {"reset", "stash"},
	"rebase":      {"am", "commit", "merge", "reset", "stash"},
	"cherry-pick": {"commit", "reset"},
	"revert":      {"commit", "reset"},
	"subtree":     {"merge", "reset"},
	"stash":       {"checkout", "reset"},
	"worktree":    {"branch", "reset", "update-ref"},
}

// globalOptions are those of git's own options that take a value. Git has already acted on
// the ones marked true: the hook's directory and environment show where the repository is.
var globalOptions = map[string]bool{
	"-C": true, "--git-dir": true, "--work-tree": true,
	"-c": false, "--config-env": false, "--namespace": false, "--super-prefix": false, "--attr-source": false, "--shallow-file": false,
}

// invocation is one git process.
type invocation struct {
	process.Process
	options []string
	// name is the subcommand, or "" when nothing is known.
	name string
	args []string
}

// command is the git command that a hook runs for.
type command struct {
	// invocation is what the user gave; runner is that or its helper, whichever started the hook.
	invocation
	runner invocation
}

// runningCommand looks for git among the ancestors, since a hook manager may stand in between.
func runningCommand(env environment) command {
	var c command
	for ancestor := range process.Ancestors() {
		git, isGit := parseInvocation(ancestor)
		if c.name != "" && !isGit && len(ancestor.Args) > 1 {
			// Some commands are scripts, and stand behind the name of their shell.
			ancestor.Args = ancestor.Args[1:]
			git, _ = parseInvocation(ancestor)
		}
		switch {
		case c.name == "" && isGit:
			c = command{git, git}
		case c.name == "":
		case slices.Contains(helpers[git.name], c.name):
			c.invocation = git
		default:
			return c
		}
	}
	if c.name == "" {
		return commandInReflogAction(env.get("GIT_REFLOG_ACTION"))
	}
	return c
}

// commandInReflogAction serves where processes cannot be seen. Only merge and pull record their arguments.
func commandInReflogAction(action string) command {
	action, _, _ = strings.Cut(action, " (")
	words := strings.Fields(action)
	if len(words) == 0 || (words[0] != "merge" && words[0] != "pull") {
		return command{}
	}
	git := invocation{name: words[0], args: words[1:]}
	return command{git, git}
}

func parseInvocation(p process.Process) (invocation, bool) {
	if len(p.Args) == 0 {
		return invocation{}, false
	}
	program, words := filepath.Base(p.Args[0]), p.Args[1:]
	if name, dashed := strings.CutPrefix(program, "git-"); dashed {
		return invocation{Process: p, name: name, args: words}, true
	}
	git := invocation{Process: p}
	for program == "git" && len(words) > 0 {
		if !strings.HasPrefix(words[0], "-") {
			git.name, git.args = words[0], words[1:]
			return git, true
		}
		option, _, attached := strings.Cut(words[0], "=")
		spent, takesValue := globalOptions[option]
		length := 1
		if takesValue && !attached {
			length = min(2, len(words))
		}
		if !spent {
			git.options = append(git.options, words[:length]...)
		}
		words = words[length:]
	}
	return invocation{}, false
}

// argv is the command as it would be given in the hook's directory.
func (i invocation) argv() []string {
	return slices.Concat([]string{"git"}, i.options, []string{i.name}, i.args)
}

// is reports whether the subcommand is one of names.
func (i invocation) is(names ...string) bool { return slices.Contains(names, i.name) }

// has reports whether one of the long options was given, in full or shortened.
func (i invocation) has(options ...string) bool {
	return slices.ContainsFunc(i.args, func(arg string) bool {
		return len(arg) > len("--") && slices.ContainsFunc(options, func(option string) bool { return strings.HasPrefix(option, arg) })
	})
}

// operands returns the arguments that are not options, for commands whose options take no value.
func (i invocation) operands() []string {
	return slices.DeleteFunc(slices.Clone(i.args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
}

// hasLetter reports whether a short option was given, alone or in a cluster.
func (i invocation) hasLetter(letters string) bool {
	return slices.ContainsFunc(i.args, func(arg string) bool {
		return strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.ContainsAny(arg, letters)
	})
}

// keepsHouse reports whether the command reports branches as changed that it only copies or repacks.
func (i invocation) keepsHouse() bool {
	if i.is("refs") {
		return len(i.args) > 0 && (i.args[0] == "migrate" || i.args[0] == "optimize")
	}
	return i.is("clone", "gc", "maintenance", "pack-refs")
}

// answerKey is the secret under which a person's answer for this process is kept. It is empty when the process is not known.
func (i invocation) answerKey() string {
	if i.ID == 0 {
		return ""
	}
	return fmt.Sprintf("process %d %s", i.ID, i.Started)
}
