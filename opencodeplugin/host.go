package opencodeplugin

import (
	"context"
	"errors"

	"github.com/branch-guard/branch-guard/enforce"
	"github.com/branch-guard/branch-guard/opencodeplugin/internal/wire"
)

// host does for review what only OpenCode can, through the methods of relay/host.js.
type host struct {
	conn *wire.Conn
}

type object = map[string]any

func (h host) Parent(ctx context.Context, session string) (string, error) {
	var info struct{ ParentID string }
	err := h.conn.Call(ctx, "session", object{"sessionID": session}, &info)
	return info.ParentID, err
}

func (h host) Messages(ctx context.Context, session string) ([]enforce.ReviewMessage, error) {
	var messages []hostMessage
	if err := h.conn.Call(ctx, "messages", object{"sessionID": session}, &messages); err != nil {
		return nil, err
	}
	return history(messages), nil
}

func (h host) Instructions(ctx context.Context, session, agent string) (string, error) {
	var parts []systemPart
	err := h.conn.Call(ctx, "system", object{"sessionID": session, "agent": agent}, &parts)
	return instructions(parts), err
}

func (h host) Generate(ctx context.Context, model enforce.ReviewModel, prompt string) (string, error) {
	var reply struct{ Text string }
	err := h.conn.Call(ctx, "generate", object{"model": modelReference(model), "prompt": prompt}, &reply)
	return reply.Text, err
}

func (h host) Decide(ctx context.Context, model enforce.ReviewModel, question enforce.ReviewQuestion) (enforce.ReviewAnswer, error) {
	var choices []object
	for _, choice := range question.Choices {
		choices = append(choices, object{"value": choice})
	}
	var reply struct{ Answers []enforce.ReviewAnswer }
	err := h.conn.Call(ctx, "decide", object{
		"model":     modelReference(model),
		"input":     []object{{"type": "json", "value": question.Input}},
		"questions": []object{{"type": "choice", "name": "verdict", "instructions": question.Instructions, "choices": choices}},
	}, &reply)
	if err != nil {
		return enforce.ReviewAnswer{}, err
	}
	if len(reply.Answers) != 1 {
		return enforce.ReviewAnswer{}, errors.New("the decision model did not give exactly one answer")
	}
	return reply.Answers[0], nil
}

func (h host) Changed(session, toast string) {
	// Strings always encode, and the write must not hold up a review.
	go func() { _ = h.conn.Notify("changed", object{"sessionID": session, "toast": toast}) }()
}

func modelReference(model enforce.ReviewModel) object {
	reference := object{"providerID": model.Provider, "id": model.ID}
	if model.Variant != "" {
		reference["variant"] = model.Variant
	}
	return reference
}
