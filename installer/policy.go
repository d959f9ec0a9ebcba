package installer

import (
	"path/filepath"
	"slices"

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

// policiesOf returns the sources that hold a policy, or may hold one once they are mended.
func policiesOf(j *setup.Job, place *enforce.Checkout) []enforce.Source {
	return slices.DeleteFunc(j.GuardOf(place).Sources(), func(source enforce.Source) bool {
		return j.Global && !source.User || !source.HasPolicy && source.Err == nil
	})
}

// planPolicy writes the starter unless there is a policy.
func planPolicy(j *setup.Job) {
	j.Files.Put(schemaPath(j), &plan.File{Content: enforce.Schema(), Mode: plan.Text})
	sources := policiesOf(j, j.Checkout)
	for _, source := range sources {
		if source.Err != nil {
			j.Problem("Every git mutation is denied until this is mended: %s", source.Err)
		}
	}
	path, defaultBranch := j.Guard.UserPolicyFile(), ""
	if !j.Global {
		path, defaultBranch = filepath.Join(j.Checkout.Root, enforce.PolicyFileName), j.Checkout.DefaultBranch()
	}
	switch {
	case len(sources) > 0:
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
	sources := policiesOf(d.Job, d.Place)
	for _, source := range sources {
		edit := setup.Printable("edit %s", d.Short(source.Path))
		if source.Err != nil {
			d.Fault("policy", setup.Printable("every git mutation is denied: %s", source.Err), edit)
		} else {
			d.OK("policy", setup.Printable("%s is valid", d.Short(source.Path)))
		}
		for _, warning := range source.Warnings {
			d.Fault("policy", warning, edit)
		}
	}
	if len(sources) == 0 {
		d.Fault("policy", "there is none, so every git mutation is denied", d.Reinstall())
	}
}
