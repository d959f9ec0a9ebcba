package installer

import (
	"path/filepath"

	"github.com/branch-guard/branch-guard/enforce"
	"github.com/branch-guard/branch-guard/installer/internal/plan"
)

func (j *job) schemaPath() string {
	dir := j.state
	if j.Global {
		dir = filepath.Dir(j.guard.UserPolicyFile())
	}
	return filepath.Join(dir, "policy.schema.json")
}

// planPolicy writes the starter unless a source holds a policy, or may hold one once it is mended.
func (j *job) planPolicy() {
	j.files.Put(j.schemaPath(), &plan.File{Content: enforce.Schema(), Mode: plan.Text})
	held := false
	for _, source := range j.guard.Sources() {
		if j.Global && !source.User {
			continue
		}
		held = held || source.HasPolicy || source.Err != nil
		if source.Err != nil {
			j.problem("Every git mutation is denied until this is mended: %s", source.Err)
		}
	}
	path, defaultBranch := j.guard.UserPolicyFile(), ""
	if !j.Global {
		path, defaultBranch = filepath.Join(j.checkout.Root, enforce.PolicyFileName), j.checkout.DefaultBranch()
	}
	switch {
	case held:
	case j.files.Get(path) != nil:
		j.note("%s has none of default, branches and repos. Without a policy every git mutation is denied: add one, or delete the file and install again.", j.short(path))
	default:
		schema, _ := filepath.Rel(filepath.Dir(path), j.schemaPath())
		j.files.Edit(path, enforce.StarterPolicy(defaultBranch, "./"+filepath.ToSlash(schema)))
		if j.Global {
			j.note("%s is a starter policy for all your repositories. A project's own policy can only tighten it.", j.short(path))
		} else {
			j.note("%s is a starter policy: edit it, and commit it on a branch to share it.", j.short(path))
		}
	}
}
