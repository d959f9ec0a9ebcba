package hooks

import (
	"errors"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"github.com/branch-guard/branch-guard/enforce"
	"github.com/branch-guard/branch-guard/hooks/internal/process"
)

// openCodeMarkers are set for what OpenCode's agent runs, but not for its user's own "!" commands.
// A marker that ends in "=" matches any value.
var openCodeMarkers = []string{"OPENCODE=1", "OPENCODE_SESSION_ID=", "AI_AGENT=opencode"}

// otherAgentMarkers count only when they have reached git: an agent's own process
// may carry them too, and start terminals for its user.
var otherAgentMarkers = []string{"AGENT=1", "AI_AGENT=", "CLAUDECODE=1", "CURSOR_AGENT=", "GEMINI_CLI=1", "CODEX_SANDBOX="}

// homeVariables say where a user's policy, approvals and log are.
var homeVariables = []string{"HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"}

// environment is a list of NAME=value.
type environment []string

func (e environment) get(name string) string { return enforce.Environment(e).Get(name) }

func (e environment) hasAny(markers []string) bool {
	return slices.ContainsFunc(markers, func(marker string) bool {
		name, wanted, _ := strings.Cut(marker, "=")
		value := e.get(name)
		return value != "" && (wanted == "" || value == wanted)
	})
}

// withHomeOf returns e with the home directories of other.
func (e environment) withHomeOf(other environment) environment {
	merged := slices.DeleteFunc(slices.Clone(e), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(homeVariables, name)
	})
	for _, name := range homeVariables {
		if value := other.get(name); value != "" {
			merged = append(merged, name+"="+value)
		}
	}
	return merged
}

func (e environment) underSudo() bool { return e.get("SUDO_UID") != "" }

// forInvokingUser returns e, under sudo with the home directories of the user who ran it.
func (e environment) forInvokingUser() environment {
	if !e.underSudo() {
		return e
	}
	before := e.beforeSudo()
	// After sudo -u, the invoking user's files may be closed to us.
	if _, err := os.Stat(filepath.Join(before.get("HOME"), ".config")); before.get("HOME") == "" || errors.Is(err, fs.ErrPermission) {
		return e
	}
	return e.withHomeOf(before)
}

// beforeSudo returns the environment that the outermost of a run of sudos was given,
// or failing that the invoking user's home.
func (e environment) beforeSudo() environment {
	var before environment
	for ancestor := range process.Ancestors() {
		if len(ancestor.Args) > 0 && filepath.Base(ancestor.Args[0]) == "sudo" {
			if before = ancestor.Env(); !before.underSudo() {
				break
			}
		}
	}
	if before.get("HOME") != "" {
		return before
	}
	if account, err := user.LookupId(e.get("SUDO_UID")); err == nil {
		return environment{"HOME=" + account.HomeDir}
	}
	return nil
}

// lineage returns e and then each ancestor's environment, in which sudo and env -i leave variables intact.
func (e environment) lineage() []environment {
	all := []environment{e}
	for ancestor := range process.Ancestors() {
		all = append(all, ancestor.Env())
	}
	return all
}

// startedByAgent is a guess, so it only ever withholds what a person would get.
func (e environment) startedByAgent() bool {
	return e.hasAny(otherAgentMarkers) || (e.underSudo() && e.beforeSudo().hasAny(otherAgentMarkers)) ||
		slices.ContainsFunc(e.lineage(), func(env environment) bool { return env.hasAny(openCodeMarkers) })
}
