// Package message words verdicts.
package message

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"github.com/branch-guard/branch-guard/enforce/internal/judge"
	"github.com/branch-guard/branch-guard/enforce/internal/op"
	"github.com/branch-guard/branch-guard/enforce/internal/policy"
	"github.com/branch-guard/branch-guard/enforce/internal/proc"
	"github.com/branch-guard/branch-guard/enforce/internal/unknown"
)

const askTheUser = "ask the user"

// Explain writes the message for the ruling that decided a verdict. step is what to do next, or empty.
func Explain(r judge.Ruling, step string) string {
	first, named := headline(r), !unknown.In(r.Name)
	r.Operation = op.Shown(r.Operation)
	var message strings.Builder
	message.WriteString(first)
	detail := func(label, value string) {
		if value != "" {
			fmt.Fprintf(&message, "\n  %-11s %s", label+":", Printable(fmt.Sprintf("%.500s", value)))
		}
	}
	detail("changes", cmp.Or(r.Target, r.Path))
	detail("deletes", r.Deletes)
	detail("form", strings.Join(r.Forms, ", "))
	if r.Branch == "" && r.Repository != "" && r.Name != policy.Unguard && r.Tag == "" && r.Program == "" {
		detail("branch", "none (detached HEAD)")
	}
	detail("branch", r.Branch)
	detail("tag", r.Tag)
	detail("remote", r.Remote)
	if r.Foreign {
		detail("remote", r.RemoteURL)
	}
	detail("repository", r.Repository)
	detail("unknown", r.Unknown)
	switch {
	case r.Rule == judge.RuleInvalid:
		detail("rule", "the policy is invalid, so "+cmp.Or(r.Program, "git")+" may only read")
		detail("fault", r.Invalid.Error())
	case r.Rule == judge.RuleNoPolicy:
		detail("rule", "there is no policy, so "+cmp.Or(r.Program, "git")+" may only read")
	case r.Rule == policy.Unguard:
		detail("rule", "changes to the guard ask unless the policy lists unguard")
	case r.Rule == policy.MergePR:
		detail("rule", "merging a pull request asks unless the policy lists merge:pr")
	case r.Unlisted && named:
		detail("rule", r.Rule+" does not list "+r.Name)
		detail("file", r.Source)
	default:
		detail("rule", r.Rule)
		detail("file", r.Source)
	}
	detail("message", r.Message)
	if step == "" && r.Effect == policy.Deny {
		step = lastResort(r)
	}
	if step != "" {
		message.WriteString("\nNext: " + step)
	}
	return message.String()
}

// lastResort is the step where the policy leaves no way to do the work.
func lastResort(r judge.Ruling) string {
	switch {
	case r.Actor == op.Agent:
		return askTheUser
	case r.Rule == judge.RuleInvalid:
		return "mend the fault in the policy"
	case r.Rule == judge.RuleNoPolicy:
		return "write a policy with branch-guard install-hooks"
	}
	return "if this should be allowed, change the rule in that file"
}

func headline(r judge.Ruling) string {
	subject := Printable(cmp.Or(r.Program, "git")) + " " + r.Name
	switch {
	case r.Name == policy.Unguard:
		subject = "changing the guard (unguard)"
	case r.Name == policy.Edit:
		subject = "editing a file (edit)"
	case r.Deletes != "" && r.ByName:
		subject = "deleting a branch"
	case unknown.In(r.Name):
		subject = "an unknown git command"
	}
	switch {
	case r.Effect == policy.Ask:
		return subject + " requires approval by config"
	case r.Unlisted:
		return "Blocked: " + subject + " is not allowed by config"
	}
	return "Blocked: " + subject + " is denied by config"
}

// Unjudged is the answer for a line that could not be followed to its end. askDenier is the file that turns asks into denials, or empty.
func Unjudged(why, askDenier string, actor op.Actor) (policy.Effect, string) {
	if askDenier != "" {
		text := fmt.Sprintf("Blocked: this command cannot be judged in full: %s\n  rule:       %s\n  file:       %s\nNext: split it into smaller commands",
			why, judge.RuleAskDeny, Printable(askDenier))
		if actor == op.Agent {
			text += ", or " + askTheUser
		}
		return policy.Deny, text
	}
	return policy.Ask, "This command requires approval, because it cannot be judged in full: " + why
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

// Quote returns text as one word of sh, in quotes if it needs them.
func Quote(text string) string {
	if word, err := syntax.Quote(text, syntax.LangPOSIX); err == nil {
		return word
	}
	return proc.Quote(text) // syntax.Quote refuses control characters.
}
