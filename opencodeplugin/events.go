package opencodeplugin

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/branch-guard/branch-guard/enforce"
)

// hostEvent has the fields of all the events that the relay forwards.
type hostEvent struct {
	Type string
	Data struct {
		// ID is that of the prompt, the tool call or the shell process.
		ID                 string
		SessionID          string
		AssistantMessageID string
		RequestID, Reply   string
		Source             toolCall
	}
}

func (s *server) event(params json.RawMessage) error {
	var event hostEvent
	if err := json.Unmarshal(params, &event); err != nil {
		return err
	}
	switch data := event.Data; event.Type {
	case "permission.asked":
		s.asks.shown(callKey{data.SessionID, data.Source}, data.ID)
	case "permission.replied":
		s.asks.answered(data.RequestID, data.Reply != "reject")
	case "session.tool.failed": // denied, rejected or interrupted
		key := callKey{data.SessionID, toolCall{data.AssistantMessageID, data.ID}}
		s.running.cancel(key)
		s.asks.drop(key)
	case "shell.exited":
		s.grants.exited(data.ID)
	case "session.deleted":
		go s.reviewer.Forget(enforce.New(enforce.Options{Env: s.env}), data.SessionID)
	}
	return nil
}

// running lets an interruption reach a call's review, since OpenCode does not tell the hook itself.
type running struct {
	reviews sync.Map // *context.CancelFunc to callKey
}

func (r *running) add(ctx context.Context, key callKey) (_ context.Context, done func()) {
	ctx, cancel := context.WithCancel(ctx)
	r.reviews.Store(&cancel, key)
	return ctx, func() {
		r.reviews.Delete(&cancel)
		cancel()
	}
}

func (r *running) cancel(key callKey) {
	for cancel, call := range r.reviews.Range {
		if call == key {
			(*cancel.(*context.CancelFunc))()
		}
	}
}
