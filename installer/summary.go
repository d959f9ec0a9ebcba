package installer

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/branch-guard/branch-guard/enforce"
	"github.com/branch-guard/branch-guard/installer/internal/plan"
)

// changeList has a line for each changed file, or for each directory where several change alike.
func (j *job) changeList(whenEmpty string) string {
	type group struct{ verb, dir string }
	var order []group
	names := map[group][]string{}
	for _, change := range j.files.Changes() {
		g := group{verb(change, j.DryRun), filepath.Dir(change.Path)}
		if names[g] == nil {
			order = append(order, g)
		}
		names[g] = append(names[g], filepath.Base(change.Path))
	}
	text := ""
	for _, g := range order {
		what := j.short(filepath.Join(g.dir, names[g][0]))
		if count := len(names[g]); count > 5 {
			what = fmt.Sprintf("%d files in %s", count, j.short(g.dir))
		} else if count > 1 {
			what = filepath.Join(j.short(g.dir), "{"+strings.Join(names[g], ",")+"}")
		}
		text += printable("%s %s\n", g.verb, what)
	}
	return cmp.Or(text, whenEmpty+"\n")
}

func verb(change plan.Change, dryRun bool) string {
	done, planned := "Changed", "Would change"
	if change.Before == nil {
		done, planned = "Created", "Would create"
	} else if change.After == nil {
		done, planned = "Removed", "Would remove"
	}
	if dryRun {
		return planned
	}
	return done
}

func (j *job) noteList() string {
	switch {
	case len(j.notes) == 0:
		return ""
	case j.DryRun:
		return "\nA real run would add:\n" + strings.Join(j.notes, "\n") + "\n"
	}
	return "\n" + strings.Join(j.notes, "\n") + "\n"
}

// protection says what guards now, and what the policy on disk makes of a commit and a push.
func (j *job) protection() string {
	if j.DryRun || len(j.problems) > 0 {
		return ""
	}
	text := "\n"
	if j.covers(OpenCode) && (j.Global || len(j.worktrees) > 0) {
		text += printable("The plugin judges what OpenCode's agents run, %s.\n", j.pluginScope())
	}
	if j.Global {
		return text + "Git hooks are installed for each repository: run install-hooks there too.\n"
	}
	defaultBranch := j.checkout.DefaultBranch()
	if j.covers(Git) {
		text += "The git hooks judge commits, merges, rebases and pushes, also under sudo.\n"
		if !slices.Equal(j.effectsOn(defaultBranch, true), j.effectsOn(defaultBranch, false)) {
			text += `They let people past rules written for agents; "hooks": {"applyTo": "everyone"} in the policy changes that.` + "\n"
		}
	}
	for _, source := range j.guardIn(j.Dir).Sources() {
		if source.HasPolicy {
			text += printable("Policy: %s\n", j.short(source.Path))
		}
	}
	for _, branch := range []string{defaultBranch, ""} {
		effects := j.effectsOn(branch, false)
		text += printable("On %s: commit %s, push %s.\n", cmp.Or(branch, "a branch with no rule of its own"), outcome(effects[0]), outcome(effects[1]))
	}
	return text
}

func outcome(effect enforce.Effect) string {
	return map[enforce.Effect]string{enforce.Allow: "is allowed", enforce.Ask: "asks", enforce.Deny: "is denied"}[effect]
}

func (j *job) pluginScope() string {
	switch {
	case j.pluginFrom != "":
		return "loaded from " + j.pluginFrom
	case j.Global:
		return "in every directory"
	}
	return "in this repository"
}

// effectsOn judges a commit and a push.
func (j *job) effectsOn(branch string, person bool) (effects []enforce.Effect) {
	guard := enforce.New(enforce.Options{Dir: j.Dir, Env: j.Env, Person: person})
	for _, name := range []string{"commit", "push"} {
		effects = append(effects, guard.Judge(enforce.Operation{Name: name, Branch: branch, Repository: j.checkout.Root, Directory: j.Dir}).Effect)
	}
	return effects
}
