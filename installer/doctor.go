package installer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/branch-guard/branch-guard/enforce"
)

// Doctor runs the hooks and the plugin's server as they are registered, in every worktree, and checks the
// policy. It changes nothing, and runs no hook of the user's. The report says how to mend each fault, and
// the error counts them. Outside a repository it examines the global install.
func Doctor(ctx context.Context, options Options) (report string, err error) {
	j, err := newJob(ctx, options)
	if errors.Is(err, enforce.ErrNoRepository) && options.Only != Git {
		options.Global = true
		j, err = newJob(ctx, options)
	}
	if err != nil {
		return "", err
	}
	d := &doctor{job: j}
	if j.damage != nil {
		d.fault("install", printable("%s is damaged: %s", j.short(j.recordPath()), j.damage), d.reinstall())
	}
	for _, place := range j.examined() {
		d.examine(place)
	}
	if d.place = nil; d.covers(Git) && d.record.Hooks && !d.hasFault("hooks") {
		d.checkUpkeep()
	}
	if err := errors.Join(j.files.Err(), ctx.Err()); err != nil {
		return "", err
	}
	return d.report()
}

// examined returns the places that doctor looks at. Nil stands for the user's own configuration.
func (j *job) examined() []*enforce.Checkout {
	if j.Global {
		return []*enforce.Checkout{nil}
	}
	return j.places()
}

type doctor struct {
	*job
	place    *enforce.Checkout
	findings []*finding
}

// finding is one line of the report. Worktrees that agree share it.
type finding struct {
	topic, text string
	// mend is empty unless this is a fault.
	mend   string
	places []*enforce.Checkout
}

func (d *doctor) examine(place *enforce.Checkout) {
	d.place = place
	d.checkPolicy()
	if d.covers(Git) && place != nil {
		d.checkHooks()
	}
	if d.covers(OpenCode) && (place == nil || len(d.worktrees) > 0) {
		d.checkPlugin()
		d.checkReview()
	}
}

func (d *doctor) ok(topic, text string) { d.fault(topic, text, "") }

func (d *doctor) fault(topic, text, mend string) {
	for _, f := range d.findings {
		if f.topic == topic && f.text == text && f.mend == mend {
			if !slices.Contains(f.places, d.place) {
				f.places = append(f.places, d.place)
			}
			return
		}
	}
	d.findings = append(d.findings, &finding{topic, text, mend, []*enforce.Checkout{d.place}})
}

func (d *doctor) hasFault(topic string) bool {
	return slices.ContainsFunc(d.findings, func(f *finding) bool { return f.topic == topic && f.mend != "" })
}

func (d *doctor) reinstall() string { return printable("%s", d.installCommand(false)) }

func (d *doctor) report() (string, error) {
	var text strings.Builder
	faults := 0
	for _, f := range d.findings {
		state, details := "ok", ""
		if f.places[0] != nil && len(f.places) < len(d.places()) {
			for _, place := range f.places {
				details += printable("\nin:   %s", place.Root)
			}
		}
		if f.mend != "" {
			state, details, faults = "FAULT", details+"\nmend: "+f.mend, faults+1
		}
		fmt.Fprintf(&text, "%-5s  %-8s  %s\n", state, f.topic, strings.ReplaceAll(f.text+details, "\n", "\n"+strings.Repeat(" ", 17)))
	}
	switch faults {
	case 0:
		return text.String(), nil
	case 1:
		return text.String(), errors.New("1 fault")
	}
	return text.String(), fmt.Errorf("%d faults", faults)
}

func (d *doctor) checkPolicy() {
	held := false
	for _, source := range d.guardOf(d.place).Sources() {
		if d.Global && !source.User {
			continue
		}
		held = held || source.HasPolicy || source.Err != nil
		edit := printable("edit %s", d.short(source.Path))
		if source.Err != nil {
			d.fault("policy", printable("every git mutation is denied: %s", source.Err), edit)
		} else if source.HasPolicy {
			d.ok("policy", printable("%s is valid", d.short(source.Path)))
		}
		for _, warning := range source.Warnings {
			d.fault("policy", warning, edit)
		}
	}
	if !held {
		d.fault("policy", "there is none, so every git mutation is denied", d.reinstall())
	}
}

func (d *doctor) checkReview() {
	review := d.guardOf(d.place).ReviewConfig()
	if review.Err != nil {
		d.fault("review", printable("it is off: %s", review.Err), printable("correct the review block in %s, or that file's owner and permissions", d.short(review.Source)))
	} else if review.Active {
		d.ok("review", printable("%s", review.Summary))
	}
	for _, path := range review.Ignored {
		d.fault("review", printable("the review block in %s is ignored, since a project may not configure review", d.short(path)),
			printable("move it to %s, or remove it", d.short(d.guard.UserPolicyFile())))
	}
}

// checkVersion reports whether the binary that a front end has reached is at least this one.
func (d *doctor) checkVersion(topic, version, mend string) bool {
	if slices.Compare(versionNumbers(version), versionNumbers(enforce.Version)) >= 0 {
		return true
	}
	d.fault(topic, printable("the installed binary is release %s, older than this %s", version, enforce.Version), mend)
	return false
}
