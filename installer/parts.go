package installer

import (
	"slices"

	"github.com/branch-guard/branch-guard/installer/internal/githooks"
	"github.com/branch-guard/branch-guard/installer/internal/opencode"
	"github.com/branch-guard/branch-guard/installer/internal/setup"
)

func parts() []setup.Part { return []setup.Part{githooks.Part(), opencode.Part()} }

func partsOf(j *setup.Job) []setup.Part {
	return slices.DeleteFunc(parts(), func(part setup.Part) bool { return !covers(j, part.Name) })
}

func covers(j *setup.Job, part string) bool {
	return (j.Only == "" || j.Only == part) && (part != setup.Git || !j.Global)
}
