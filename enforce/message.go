package enforce

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/branch-guard/branch-guard/enforce/internal/policy"
	"github.com/branch-guard/branch-guard/enforce/internal/unknown"
)

const askTheUser = "ask the user"

// explain writes the message for the ruling that decided a verdict.
func (g *Guard) explain(r ruling) string {
	var message strings.Builder
	message.WriteString(headline(r))
	detail := func(label, value string) {
		if value != "" {
			fmt.Fprintf(&message, "\n  %-11s %s", label+":", Printable(fmt.Sprintf("%.500s", value)))
		}
	}
	detail("changes", unknown.Show(r.op.Target))
	detail("form", strings.Join(r.Forms, ", "))
	if r.Branch == "" && r.Repository != "" && r.Name != policy.Unguard {
		detail("branch", "none (detached HEAD)")
	}
	detail("branch", r.Branch)
	detail("repository", r.Repository)
	detail("unknown", r.Unknown)
	switch {
	case r.Rule == ruleInvalid:
		detail("rule", "the policy is invalid, so git may only read")
		detail("fault", r.invalid.Error())
	case r.Rule == ruleNoPolicy:
		detail("rule", "there is no policy, so git may only read")
	case r.Rule == policy.Unguard:
		detail("rule", "changes to the guard ask unless the policy lists unguard")
	case r.unlisted && !unknown.In(r.op.Name):
		detail("rule", r.Rule+" does not list "+r.Name)
		detail("file", r.Source)
	default:
		detail("rule", r.Rule)
		detail("file", r.Source)
	}
	if step := g.nextStep(r); step != "" {
		message.WriteString("\nNext: " + step)
	} else if r.Effect == Deny {
		message.WriteString("\nNext: " + askTheUser)
	}
	return message.String()
}

func headline(r ruling) string {
	subject := "git " + r.Name
	switch {
	case r.Name == policy.Unguard:
		subject = "changing the guard (unguard)"
	case unknown.In(r.op.Name):
		subject = "an unknown git command"
	}
	switch {
	case r.Effect == Ask:
		return subject + " requires approval by config"
	case r.unlisted:
		return "Blocked: " + subject + " is not allowed by config"
	}
	return "Blocked: " + subject + " is denied by config"
}

// unjudged is the answer for a line that could not be followed to its end.
func (g *Guard) unjudged(why string) (Effect, string) {
	r, _ := g.startRepo()
	if source, ok := g.askDenier(r); ok {
		return Deny, fmt.Sprintf("Blocked: this command cannot be judged in full: %s\n  rule:       %s\n  file:       %s\nNext: split it into smaller commands, or %s",
			why, ruleAskDeny, Printable(source.Path), askTheUser)
	}
	return Ask, "This command requires approval, because it cannot be judged in full: " + why
}

// Printable returns s with control characters and invalid bytes escaped, so that it stays text in a terminal or a log.
func Printable(s string) string {
	var out strings.Builder
	for _, r := range s {
		if unicode.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return out.String()
}
