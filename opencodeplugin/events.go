package opencodeplugin

import (
	"context"
	"encoding/json"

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

func (e hostEvent) failedCall() callKey {
	return callKey{e.Data.SessionID, toolCall{e.Data.AssistantMessageID, e.Data.ID}}
}

func (s *server) event(params json.RawMessage) error {
	var event hostEvent
	if err := json.Unmarshal(params, &event); err != nil {
		return err
	}
	s.prompts.observe(event)
	switch event.Type {
	case "session.tool.failed": // denied, rejected or interrupted
		for cancel, call := range s.reviews.Range {
			if call == event.failedCall() {
				(*cancel.(*context.CancelFunc))()
			}
		}
	case "session.deleted":
		go s.reviewer.Forget(enforce.New(enforce.Options{Env: s.env}), event.Data.SessionID)
	}
	return nil
}
