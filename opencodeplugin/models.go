package opencodeplugin

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/branch-guard/branch-guard/enforce"
)

// models calls the user's providers through OpenCode, which keeps their credentials.
// The function carries one request there; its method is "generate" or "decide".
type models func(ctx context.Context, method string, request, reply any) error

// Models returns the user's models outside the plugin. Each call starts program, which is OpenCode, in dir with env.
func Models(program, dir string, env []string) enforce.ReviewModels {
	return models(func(ctx context.Context, method string, request, reply any) error {
		body, err := json.Marshal(request)
		if err != nil {
			return err
		}
		// Only releases from 2.2 on have this route's other name, /text.
		route := "/api/experimental/generate"
		if method == "decide" {
			route += "/decisions"
		}
		cmd := exec.CommandContext(ctx, program, "api", "--standalone", "POST", route, "--data", string(body))
		var complaint bytes.Buffer
		cmd.Dir, cmd.Env, cmd.Stderr = dir, env, &complaint
		// An interrupt lets OpenCode stop its private server.
		cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, 5*time.Second
		output, err := cmd.Output()
		if err != nil {
			return fmt.Errorf("opencode api: %w: %s %s", err, output, &complaint)
		}
		return json.Unmarshal(output, &struct{ Data any }{reply})
	})
}

func (call models) Generate(ctx context.Context, model enforce.ReviewModel, prompt string) (string, error) {
	var reply struct{ Text string }
	err := call(ctx, "generate", object{"model": modelReference(model), "prompt": prompt}, &reply)
	return reply.Text, err
}

func (call models) Decide(ctx context.Context, model enforce.ReviewModel, question enforce.ReviewQuestion) (enforce.ReviewAnswer, error) {
	var choices []object
	for _, choice := range question.Choices {
		choices = append(choices, object{"value": choice})
	}
	var reply struct{ Answers []enforce.ReviewAnswer }
	err := call(ctx, "decide", object{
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

func modelReference(model enforce.ReviewModel) object {
	reference := object{"providerID": model.Provider, "id": model.ID}
	if model.Variant != "" {
		reference["variant"] = model.Variant
	}
	return reference
}
