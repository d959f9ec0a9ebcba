package opencodeplugin

import (
	"context"

	"github.com/branch-guard/branch-guard/enforce"
	"github.com/branch-guard/branch-guard/opencodeplugin/internal/wire"
)

// host does for review what only OpenCode can, through the methods of relay/host.js.
type host struct {
	models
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

func (h host) Changed(session, toast string) {
	// Strings always encode, and the write must not hold up a review.
	go func() { _ = h.conn.Notify("changed", object{"sessionID": session, "toast": toast}) }()
}
