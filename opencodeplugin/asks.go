package opencodeplugin

import (
	"slices"
	"sync"

	"github.com/branch-guard/branch-guard/enforce"
)

// maxOpen bounds the prompts and the approvals that are kept track of, should events go missing.
const maxOpen = 256

// askLog follows the policy's open asks, so that each is logged once, and then the user's answer.
type askLog struct {
	mu      sync.Mutex
	asks    []openAsk // oldest first
	writing sync.WaitGroup
}

type openAsk struct {
	call callKey
	// prompt is OpenCode's id, once it has shown one.
	prompt  string
	options enforce.Options
	verdict enforce.Verdict
}

// open notes an ask and reports true, unless that call is already waiting for an answer.
func (l *askLog) open(call callKey, options enforce.Options, verdict enforce.Verdict) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	isNew := l.find(call) < 0
	if isNew && call.ID != "" {
		l.asks = append(slices.Delete(l.asks, 0, max(0, len(l.asks)+1-maxOpen)), openAsk{call: call, options: options, verdict: verdict})
	}
	return isNew
}

func (l *askLog) shown(call callKey, prompt string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if i := l.find(call); i >= 0 {
		l.asks[i].prompt = prompt
	}
}

// answered does not wait for the log, whose lock another process may hold.
func (l *askLog) answered(prompt string, approved bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	i := slices.IndexFunc(l.asks, func(ask openAsk) bool { return ask.prompt == prompt })
	if i < 0 {
		return
	}
	ask, event := l.asks[i], "rejected"
	if approved {
		event = "approved"
	}
	l.asks = slices.Delete(l.asks, i, i+1)
	l.writing.Go(func() {
		enforce.New(ask.options).Record(enforce.LogEntry{Front: front, Event: event, Findings: ask.verdict.Findings})
	})
}

func (l *askLog) drop(call callKey) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.asks = slices.DeleteFunc(l.asks, func(ask openAsk) bool { return ask.call == call })
}

// wait returns when every answer is in the log.
func (l *askLog) wait() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.writing.Wait()
}

func (l *askLog) find(call callKey) int {
	return slices.IndexFunc(l.asks, func(ask openAsk) bool { return ask.call == call })
}
