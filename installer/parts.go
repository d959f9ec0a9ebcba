package installer

import (
	"slices"

	"github.com/branch-guard/branch-guard/installer/internal/agents"
	"github.com/branch-guard/branch-guard/installer/internal/githooks"
	"github.com/branch-guard/branch-guard/installer/internal/opencode"
	"github.com/branch-guard/branch-guard/installer/internal/setup"
)

func parts() []setup.Part {
	return append([]setup.Part{githooks.Part(), opencode.Part()}, agents.Parts()...)
}

// named returns the parts that --only names, or all without it.
func named(j *setup.Job) []setup.Part {
	return slices.DeleteFunc(parts(), func(part setup.Part) bool { return !j.Covers(part.Name) })
}

// wanted is named, less the hosts that nobody has asked for and that are not there.
func wanted(j *setup.Job) []setup.Part {
	return slices.DeleteFunc(named(j), func(part setup.Part) bool {
		return len(j.Only) == 0 && part.Found != nil && !j.Installed(part.Name) && !part.Found(j)
	})
}
