package review

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/branch-guard/branch-guard/enforce/internal/guard"
	"github.com/branch-guard/branch-guard/enforce/internal/policy"
)

const (
	defaultModel = "openai/gpt-5.6-terra-fast"

	maxStages            = 64
	maxTimeoutMs         = 120_000
	maxReviewerTimeoutMs = 3_600_000
	maxBreakerValue      = 10_000
	maxAuditBytes        = 1 << 53
)

// The types of classifier.
const (
	stageStatic   = "static"
	stageDecision = "decision"
	stageLLM      = "llm"
)

var (
	sharedKeys   = []string{"scope", "guards", "context", "policy", "escalationMode", "breaker", "tui", "audit"}
	reviewerKeys = []string{"model", "variant", "timeoutMs", "auditPath"}
	autoModeKeys = []string{"classifiers", "reviewTimeoutMs"}
	stageKeys    = map[string][]string{
		stageStatic:   {"type", "allowInProjectEdits"},
		stageDecision: {"type", "model", "timeoutMs", "minConfidence"},
		stageLLM:      {"type", "model", "timeoutMs"},
	}
	guardLevels = map[string]guard.Level{"brakes": guard.Brakes, "full": guard.Full}
)

// Options is a valid review block, with its preset's defaults filled in.
type Options struct {
	// Timeout is the deadline of a whole review.
	Timeout time.Duration

	autoMode               bool
	scope, guards, context string
	stages                 []stage
	ownerPolicy            string
	escalation             policy.Effect
	breaker                *breaker
	tui                    bool
	audit                  auditOptions
	// hash keeps verdicts that were reached under other options from being reused.
	hash digest
}

type stage struct {
	kind          string
	model         Model
	timeout       time.Duration // Zero leaves only the review's deadline.
	minConfidence float64
	allowEdits    bool
}

type breaker struct {
	consecutiveDenies, windowDenies, windowSize int
}

type auditOptions struct {
	enabled, prompts bool
	maxBytes         int64
	path             string
}

// Keys returns the keys of a review block.
func Keys() []string { return slices.Concat(reviewerKeys, autoModeKeys, sharedKeys) }

// Parse validates a review block. One with classifiers gets Auto Mode's defaults, any other the reviewer's.
func Parse(block []byte) (*Options, error) {
	var fault error
	top := readObject(block, "review", &fault, Keys()...)
	var o Options
	if top.has("classifiers") {
		o = autoModePreset(top)
	} else {
		o = reviewerPreset(top)
	}
	o.scope = top.word("scope", o.scope, "ask", "all")
	o.guards = top.word("guards", o.guards, "brakes", "full")
	o.context = top.word("context", o.context, "user", "full")
	o.ownerPolicy = top.text("policy", "")
	o.tui = top.flag("tui", true)
	o.escalation = policy.Ask
	if top.word("escalationMode", "ask", "ask", "deny") == "deny" {
		o.escalation = policy.Deny
	}
	if top.has("breaker") {
		o.breaker = readBreaker(top)
	}
	o.audit = readAudit(top, o)
	o.hash = sha256.Sum256(block)
	// OpenCode would substitute these, and so let a variable or another file choose the rules.
	if bytes.Contains(block, []byte("{env:")) || bytes.Contains(block, []byte("{file:")) {
		fault = errors.New("review: {env:…} and {file:…} are not substituted here; write the value itself")
	}
	if fault != nil {
		return nil, fault
	}
	return &o, nil
}

func reviewerPreset(top object) Options {
	if top.has("reviewTimeoutMs") {
		top.fail("reviewTimeoutMs", "needs classifiers; without them the deadline is timeoutMs")
	}
	model := readModel(top, defaultModel)
	variant := top.text("variant", "")
	if variant != "" && model.Variant != "" && variant != model.Variant {
		top.fail("variant", "the model already names the variant %q", model.Variant)
	}
	model.Variant = cmp.Or(variant, model.Variant)
	return Options{
		scope: "ask", guards: "brakes", context: "full",
		stages:  []stage{{kind: stageLLM, model: model}},
		Timeout: milliseconds(top, "timeoutMs", 60_000, maxReviewerTimeoutMs),
		audit:   auditOptions{enabled: true, path: top.text("auditPath", "")},
	}
}

func autoModePreset(top object) Options {
	for _, key := range reviewerKeys {
		if top.has(key) {
			top.fail(key, "does not go with classifiers; the keys here are %s", strings.Join(slices.Concat(autoModeKeys, sharedKeys), ", "))
		}
	}
	return Options{
		autoMode: true,
		scope:    "all", guards: "full", context: "user",
		stages:  readStages(top),
		Timeout: milliseconds(top, "reviewTimeoutMs", 15_000, maxTimeoutMs),
		breaker: &breaker{consecutiveDenies: 3, windowDenies: 10, windowSize: 50},
		audit:   auditOptions{prompts: true, maxBytes: 10 << 20},
	}
}

func readStages(top object) []stage {
	list := member(top, "classifiers", nil, fmt.Sprintf("a list of 1 to %d stages", maxStages), func(list []json.RawMessage) bool {
		return len(list) >= 1 && len(list) <= maxStages
	})
	var stages []stage
	for i, text := range list {
		s := readStage(text, fmt.Sprintf("%s.classifiers[%d]", top.path, i), top.fault)
		if s.kind == stageStatic && slices.ContainsFunc(stages, stage.isStatic) {
			top.fail("classifiers", "at most one stage may be static")
		}
		stages = append(stages, s)
	}
	return stages
}

func readStage(text []byte, path string, fault *error) stage {
	untyped := readObject(text, path, fault, slices.Concat(stageKeys[stageDecision], stageKeys[stageStatic][1:])...)
	untyped.require("type")
	s := stage{kind: untyped.word("type", stageStatic, stageStatic, stageDecision, stageLLM)}
	typed := readObject(text, path, fault, stageKeys[s.kind]...)
	if s.isStatic() {
		s.allowEdits = typed.flag("allowInProjectEdits", true)
		return s
	}
	typed.require("model")
	s.model = readModel(typed, "")
	s.timeout = milliseconds(typed, "timeoutMs", 0, maxTimeoutMs)
	if s.kind == stageDecision {
		s.timeout = cmp.Or(s.timeout, 3*time.Second)
		s.minConfidence = member(typed, "minConfidence", 0.9, "a number from 0 to 1", isProbability)
	}
	return s
}

func (s stage) isStatic() bool { return s.kind == stageStatic }

func isProbability(p float64) bool { return p >= 0 && p <= 1 }

func readModel(o object, fallback string) Model {
	text := o.text("model", fallback)
	name, variant, hasVariant := strings.Cut(text, "#")
	provider, id, _ := strings.Cut(name, "/")
	if provider == "" || id == "" || (hasVariant && variant == "") || strings.Contains(variant, "#") || strings.ContainsFunc(text, unicode.IsSpace) {
		o.fail("model", `expected "provider/model" or "provider/model#variant", found %.80q`, text)
	}
	return Model{provider, id, variant}
}

func milliseconds(o object, key string, fallback, most int64) time.Duration {
	return time.Duration(o.integer(key, fallback, 1, most)) * time.Millisecond
}

func readBreaker(top object) *breaker {
	keys := []string{"consecutiveDenies", "windowDenies", "windowSize"}
	o := top.child("breaker", keys...)
	o.require(keys...)
	value := func(key string) int { return int(o.integer(key, 1, 1, maxBreakerValue)) }
	b := breaker{value("consecutiveDenies"), value("windowDenies"), value("windowSize")}
	if b.windowDenies > b.windowSize {
		o.fail("windowDenies", "must not be more than windowSize")
	}
	return &b
}

func readAudit(top object, preset Options) auditOptions {
	a := preset.audit
	if !top.has("audit") {
		return a
	}
	if !preset.autoMode && top.members["audit"][0] != '{' {
		a.enabled = member(top, "audit", true, "true, false or an object", nil)
		return a
	}
	o := top.child("audit", "enabled", "maxBytes", "prompts")
	a.enabled, a.prompts = o.flag("enabled", a.enabled), o.flag("prompts", a.prompts)
	a.maxBytes = o.integer("maxBytes", a.maxBytes, 0, maxAuditBytes)
	return a
}

// String describes the options in one line.
func (o *Options) String() string {
	names := make([]string, len(o.stages))
	for i, s := range o.stages {
		names[i] = s.String()
	}
	return fmt.Sprintf("scope %s; guards %s; context %s; classifiers %s", o.scope, o.guards, o.context, strings.Join(names, ", "))
}

func (s stage) String() string {
	if s.isStatic() {
		return s.kind
	}
	return s.kind + " " + strings.TrimSuffix(s.model.String()+"#"+s.model.Variant, "#")
}

// covers reports whether a request with this native effect is reviewed.
func (o *Options) covers(native policy.Effect) bool { return o.scope == "all" || native == policy.Ask }
