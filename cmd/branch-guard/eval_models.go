package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/branch-guard/branch-guard/enforce"
)

// openCodeModels calls models with `opencode api`, so that the user's providers and credentials stay with OpenCode.
type openCodeModels struct {
	program, dir string
	env          []string
}

type fields = map[string]any

func (o openCodeModels) Generate(ctx context.Context, model enforce.ReviewModel, prompt string) (string, error) {
	var reply struct{ Data struct{ Text string } }
	err := o.post(ctx, "text", model, fields{"prompt": prompt}, &reply)
	return reply.Data.Text, err
}

func (o openCodeModels) Decide(ctx context.Context, model enforce.ReviewModel, q enforce.ReviewQuestion) (enforce.ReviewAnswer, error) {
	var choices []fields
	for _, choice := range q.Choices {
		choices = append(choices, fields{"value": choice})
	}
	var reply struct {
		Data struct{ Answers [1]enforce.ReviewAnswer }
	}
	err := o.post(ctx, "decisions", model, fields{
		"input":     []fields{{"type": "json", "value": q.Input}},
		"questions": []fields{{"type": "choice", "name": "review", "instructions": q.Instructions, "choices": choices}},
	}, &reply)
	return reply.Data.Answers[0], err
}

func (o openCodeModels) post(ctx context.Context, route string, model enforce.ReviewModel, request fields, reply any) error {
	name := fields{"providerID": model.Provider, "id": model.ID}
	if model.Variant != "" {
		name["variant"] = model.Variant
	}
	request["model"] = name
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, o.program, "api", "--standalone", "POST", "/api/experimental/generate/"+route, "--data", string(body))
	var complaint bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stderr = o.dir, o.env, &complaint
	// An interrupt lets OpenCode stop its private server.
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, 5*time.Second
	output, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("opencode api: %w: %s %s", err, output, &complaint)
	}
	return json.Unmarshal(output, reply)
}
