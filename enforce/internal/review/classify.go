package review

import (
	"context"
	"errors"
	"fmt"

	"github.com/branch-guard/branch-guard/enforce/internal/policy"
	"github.com/branch-guard/branch-guard/enforce/internal/safety"
)

// exchange is one call to a model, for the audit file.
type exchange struct {
	Stage  string `json:"stage"`
	Prompt string `json:"prompt"`
	Reply  string `json:"reply,omitempty"`
	Error  string `json:"error,omitempty"`
}

// chain walks the classifiers for one request.
type chain struct {
	*Pipeline
	*run
	// blocked, once set, says why no model may be called.
	blocked *verdict
	// remembered is what the models have said about this request before.
	remembered memory
	// open is the verdict if no stage decides.
	open verdict
}

// classify runs the classifiers in order. The first allow or deny wins.
func (p *Pipeline) classify(ctx context.Context, r *run) verdict {
	c := chain{Pipeline: p, run: r, open: undecided()}
	var learned *memory
	for i, s := range r.options.stages {
		if ctx.Err() != nil {
			break
		}
		v := c.try(ctx, i, s)
		fresh := v.source == sourceModel || v.source == sourceUncertain
		switch {
		case v.effect != policy.Ask && fresh:
			if v = p.cache.remember(r, memory{v, i}); v.effect == policy.Ask {
				return r.options.escalate(v)
			}
			return v
		case v.effect != policy.Ask:
			return v
		case !s.isStatic():
			c.open = v
			if fresh {
				learned = &memory{v, i}
			}
		}
	}
	if learned != nil {
		p.cache.remember(r, *learned)
	}
	switch {
	case ctx.Err() != nil && !errors.Is(context.Cause(ctx), errDeadline):
		return interrupted()
	case c.blocked != nil:
		return *c.blocked
	case ctx.Err() != nil:
		c.open.source, c.open.reason = sourceTimeout, fmt.Sprintf("the review timed out after %v", r.options.Timeout)
	}
	return r.options.escalate(c.open)
}

// try runs one stage, or recalls its answer.
func (c *chain) try(ctx context.Context, index int, s stage) verdict {
	if s.isStatic() {
		if c.options.staticAllows(s, c.Guard, c.band) {
			return staticAllow()
		}
		return asking(stageStatic, sourceStatic, "")
	}
	if c.evidence == nil && c.blocked == nil {
		c.prepare(ctx)
	}
	switch known := c.remembered; {
	case c.blocked != nil:
		return *c.blocked
	case known.source == sourceCached && (known.effect != policy.Ask || index <= known.index):
		// This skips the stages before the one that answered too, or a retry could get past it through them.
		return known.verdict
	}
	v, record := s.consult(ctx, c.host, c.evidence)
	c.exchanges = append(c.exchanges, record)
	return v
}

// staticAllows runs a static stage. The band that the full guards gave usually holds its answer already.
func (o *Options) staticAllows(s stage, request safety.Request, band safety.Band) bool {
	if o.guards == "full" && (band != safety.Low || s.allowEdits) {
		return band == safety.Low
	}
	return safety.Static(request, s.allowEdits)
}

// prepare gathers the evidence and looks in the cache.
func (c *chain) prepare(ctx context.Context) {
	c.host.Changed(c.Session, "")
	block := func(source string, err error) {
		c.blocked = new(asking("evidence", source, err.Error()))
	}
	found, err := gather(ctx, c.host, c.options, c.Subject)
	if err != nil {
		block(sourceContext, err)
		return
	}
	c.evidence = found
	if c.options.context == "full" {
		found.Approvals = c.cache.approvals(found.root)
	}
	if err := found.encode(); err != nil {
		block(sourceOversized, err)
		return
	}
	if c.remembered, err = c.cache.recall(c.run); err != nil {
		block(sourceOversized, err)
	}
}

// consult calls a stage's model. Whatever goes wrong, the verdict is ask.
func (s stage) consult(ctx context.Context, models Models, e *evidence) (verdict, exchange) {
	if s.timeout > 0 {
		var release context.CancelFunc
		ctx, release = context.WithTimeout(ctx, s.timeout)
		defer release()
	}
	record := exchange{Stage: s.String()}
	var v verdict
	var callErr, parseErr error
	if s.kind == stageDecision {
		question := e.question()
		var answer Answer
		answer, callErr = models.Decide(ctx, s.model, question)
		record.Prompt, record.Reply = question.Instructions+string(question.Input), fmt.Sprintf("%+v", answer)
		v, parseErr = readAnswer(answer, s.minConfidence)
	} else {
		record.Prompt = e.prompt()
		record.Reply, callErr = models.Generate(ctx, s.model, record.Prompt)
		v, parseErr = readReply(record.Reply)
	}
	switch {
	case ctx.Err() != nil:
		v = asking("", sourceTimeout, fmt.Sprintf("%v timed out", s.model))
	case callErr != nil:
		v = asking("", sourceError, fmt.Sprintf("%v failed: %v", s.model, callErr))
	case parseErr != nil:
		v = asking("", sourceParse, fmt.Sprintf("%v gave an invalid reply", s.model))
	}
	if v.failure() != "" {
		record.Error = errors.Join(ctx.Err(), callErr, parseErr).Error()
	}
	v.stage, v.model = s.kind, s.model
	return v, record
}
