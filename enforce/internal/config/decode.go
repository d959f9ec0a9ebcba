package config

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"
	"github.com/xrash/smetrics"

	"github.com/branch-guard/branch-guard/enforce/internal/policy"
)

// The keys and values that a source accepts.
var (
	TopKeys   = []string{"$schema", "default", "branches", "repos", "ask", "hooks", "review"}
	RuleKeys  = []string{"allow", "ask", "deny"}
	HookKeys  = []string{"applyTo"}
	AskValues = []string{"ask", "deny"}
	Audiences = []string{"everyone", "agents"}
)

// decoder keeps the first fault and carries on, so that a bad policy does not hide the review block.
type decoder struct {
	*document
	err error
}

func (d *document) source(root *hujson.Value, agentsOnly bool) Source {
	dec := decoder{document: d}
	source := Source{Path: d.path, AgentsOnly: agentsOnly}
	var rules policy.Policy
	dec.object(root, "", TopKeys, func(key string, value *hujson.Value) {
		switch key {
		case "default":
			rules.Default, source.Policy = dec.rule(value, key), &rules
		case "branches":
			rules.Branches, source.Policy = dec.rules(value, key, "refs/heads/"), &rules
		case "repos":
			rules.Repos, source.Policy = dec.rules(value, key, ""), &rules
		case "ask":
			source.AskDenies = dec.word(value, key, "value", AskValues) == "deny"
		case "hooks":
			dec.object(value, key, HookKeys, func(_ string, value *hujson.Value) {
				source.AgentsOnly = dec.word(value, "hooks.applyTo", "value", Audiences) == "agents"
			})
		case "review":
			source.Review, source.ReviewLine = standardJSON(value), d.line(value)
		}
	})
	if dec.err != nil {
		source.Policy, source.Err = nil, dec.err
	}
	return source
}

func (d *decoder) rules(v *hujson.Value, path, optionalPrefix string) policy.Rules {
	var rules policy.Rules
	d.object(v, path, nil, func(key string, value *hujson.Value) {
		rules.Add(strings.TrimPrefix(key, optionalPrefix), d.rule(value, path+"."+key))
	})
	return rules
}

func (d *decoder) rule(v *hujson.Value, path string) policy.Rule {
	rule := policy.Rule{Name: path}
	d.object(v, path, RuleKeys, func(key string, value *hujson.Value) {
		switch list := d.list(value, path+"."+key); key {
		case "allow":
			rule.Allow = list
		case "ask":
			rule.Ask = list
		case "deny":
			rule.Deny = list
		}
	})
	return rule
}

func (d *decoder) list(v *hujson.Value, path string) policy.List {
	array, ok := v.Value.(*hujson.Array)
	if !ok {
		d.fail(v, path, `expected a list such as ["commit"], found %s`, kindName(v))
		return nil
	}
	list := make(policy.List, len(array.Elements))
	for i := range array.Elements {
		list[i] = d.word(&array.Elements[i], path, "operation", policy.Words)
	}
	return list
}

func (d *decoder) word(v *hujson.Value, path, kind string, valid []string) string {
	word, ok := text(v)
	switch {
	case !ok:
		d.fail(v, path, "expected a string such as %q, found %s", valid[0], kindName(v))
	case !slices.Contains(valid, word):
		d.failUnknown(v, path, kind, word, valid)
	}
	return word
}

// object visits the members of v. A nil valid accepts every key.
func (d *decoder) object(v *hujson.Value, path string, valid []string, visit func(key string, value *hujson.Value)) {
	object, ok := v.Value.(*hujson.Object)
	if !ok {
		d.fail(v, path, "expected an object, found %s", kindName(v))
		return
	}
	seen := map[string]bool{}
	for i := range object.Members {
		member := &object.Members[i]
		key, _ := text(&member.Name)
		switch {
		case seen[key]:
			d.fail(&member.Name, path, "duplicate key %.80q; merge the two", key)
		case valid != nil && !slices.Contains(valid, key):
			d.failUnknown(&member.Name, path, "key", key, valid)
		default:
			visit(key, &member.Value)
		}
		seen[key] = true
	}
}

func (d *decoder) failUnknown(v *hujson.Value, path, kind, word string, valid []string) {
	if d.err != nil {
		return
	}
	typed := strings.ToLower(fmt.Sprintf("%.80s", word))
	likeness := func(candidate string) float64 { return smetrics.JaroWinkler(typed, strings.ToLower(candidate), 0.7, 4) }
	nearest := slices.MaxFunc(valid, func(a, b string) int { return cmp.Compare(likeness(a), likeness(b)) })
	d.fail(v, path, "unknown %s %.80q; did you mean %q?", kind, word, nearest)
}

func (d *decoder) fail(v *hujson.Value, path, format string, args ...any) {
	if d.err != nil {
		return
	}
	if path != "" {
		path += ": "
	}
	d.err = fmt.Errorf("%s:%d: %s%s", d.path, d.line(v), path, fmt.Sprintf(format, args...))
}

func text(v *hujson.Value) (string, bool) {
	literal, ok := v.Value.(hujson.Literal)
	if !ok || literal.Kind() != '"' {
		return "", false
	}
	// String runs a whole JSON decoder, which a large policy pays for thousands of times.
	if bytes.IndexByte(literal, '\\') < 0 && utf8.Valid(literal) {
		return string(literal[1 : len(literal)-1]), true
	}
	return literal.String(), true
}

func kindName(v *hujson.Value) string {
	switch v.Value.Kind() {
	case '{':
		return "an object"
	case '[':
		return "a list"
	case '"':
		return "a string"
	case '0':
		return "a number"
	}
	return string(standardJSON(v))
}
