package installer

import (
	"path/filepath"

	"github.com/branch-guard/branch-guard/enforce"
	"github.com/branch-guard/branch-guard/installer/internal/plan"
	"github.com/branch-guard/branch-guard/installer/internal/setup"
)

func schemaPath(j *setup.Job) string {
	dir := j.State
	if j.Global {
		dir = filepath.Dir(j.Guard.UserPolicyFile())
	}
	return filepath.Join(dir, "policy.schema.json")
}

// planPolicy writes the starter unless a source holds a policy, or may hold one once it is mended.
func planPolicy(j *setup.Job) {
	j.Files.Put(schemaPath(j), &plan.File{Content: enforce.Schema(), Mode: plan.Text})
	held := false
	for _, source := range j.Guard.Sources() {
		if j.Global && !source.User {
			continue
		}
		held = held || source.HasPolicy || source.Err != nil
		if source.Err != nil {
			j.Problem("Every git mutation is denied until this is mended: %s", source.Err)
		}
	}
	path, defaultBranch := j.Guard.UserPolicyFile(), ""
	if !j.Global {
		path, defaultBranch = filepath.Join(j.Checkout.Root, enforce.PolicyFileName), j.Checkout.DefaultBranch()
	}
	switch {
	case held:
	case j.Files.Get(path) != nil:
		j.Note("%s has none of default, branches and repos. Without a policy every git mutation is denied: add one, or delete the file and install again.", j.Short(path))
	default:
		schema, _ := filepath.Rel(filepath.Dir(path), schemaPath(j))
		j.Files.Edit(path, enforce.StarterPolicy(defaultBranch, "./"+filepath.ToSlash(schema)))
		if j.Global {
			j.Note("%s is a starter policy for all your repositories. A project's own policy can only tighten it.", j.Short(path))
		} else {
			j.Note("%s is a starter policy: edit it, and commit it on a branch to share it.", j.Short(path))
		}
	}
}

func checkPolicy(d *setup.Doctor) {
	held := false
	for _, source := range d.GuardOf(d.Place).Sources() {
		if d.Global && !source.User {
			continue
		}
		held = held || source.HasPolicy || source.Err != nil
		edit := setup.Printable("edit %s", d.Short(source.Path))
		if source.Err != nil {
			d.Fault("policy", setup.Printable("every git mutation is denied: %s", source.Err), edit)
		} else if source.HasPolicy {
			d.OK("policy", setup.Printable("%s is valid", d.Short(source.Path)))
		}
		for _, warning := range source.Warnings {
			d.Fault("policy", warning, edit)
		}
	}
	if !held {
		d.Fault("policy", "there is none, so every git mutation is denied", d.Reinstall())
	}
}
