package opencodeplugin

import (
	"slices"
	"sync"

	"github.com/branch-guard/branch-guard/enforce"
)

// grants withdraws each call's approval when the call ends.
type grants struct {
	mu   sync.Mutex
	open []grant // oldest first
	// ended lists the latest shell processes to exit, since a quick one can do so before its call reports it.
	ended []string
}

type grant struct {
	call    callKey
	options enforce.Options
	secret  string
	// shell is the process of a call that has moved to the background.
	shell string
}

func (g *grants) add(call callKey, options enforce.Options, secret string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.open) == maxOpen {
		oldest := g.open[0].call
		g.revoke(func(other grant) bool { return other.call == oldest })
	}
	g.open = append(g.open, grant{call: call, options: options, secret: secret})
}

// keepFor ties a call's grant to a shell process, and reports false if there is no such grant or process.
func (g *grants) keepFor(call callKey, shell string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	i := slices.IndexFunc(g.open, func(other grant) bool { return other.call == call })
	if i < 0 || shell == "" || slices.Contains(g.ended, shell) {
		return false
	}
	g.open[i].shell = shell
	return true
}

func (g *grants) exited(shell string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.ended = append(g.ended[max(0, len(g.ended)+1-maxOpen):], shell)
	g.revoke(func(other grant) bool { return other.shell == shell })
}

func (g *grants) end(call callKey) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.revoke(func(other grant) bool { return other.call == call })
}

func (g *grants) endAll() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.revoke(func(grant) bool { return true })
}

func (g *grants) revoke(matches func(grant) bool) {
	g.open = slices.DeleteFunc(g.open, func(one grant) bool {
		if !matches(one) {
			return false
		}
		// A grant that cannot be removed still expires.
		_ = enforce.New(one.options).Revoke(one.secret)
		return true
	})
}
