package review

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/branch-guard/branch-guard/enforce/internal/policy"
)

const (
	maxAllows     = 200
	allowLifetime = time.Hour
	// maxSticky bounds the denials and asks of one session, and maxSessions the sessions that have any.
	maxSticky   = 200
	maxSessions = 256
)

type digest = [sha256.Size]byte

// hash digests values that have a JSON form, which keeps their boundaries apart.
func hash(values ...any) digest {
	sum := sha256.New()
	_ = json.NewEncoder(sum).Encode(values) // Only strings, numbers and structs of them are passed.
	return digest(sum.Sum(nil))
}

// memory is a model's verdict, and the place of its stage in the chain.
type memory struct {
	verdict
	index int
}

// cache remembers what models said, never how they failed. An allow serves only
// the very call that got it. A denial or an ask sticks to the action until
// authority changes, so that retrying cannot wear a model down.
type cache struct {
	mu sync.Mutex
	// allows are oldest first, and sessions least recently used first.
	allows   []allowance
	sessions []stickySession
}

type allowance struct {
	memory
	key  digest
	root string
	at   time.Time
	what approval
}

type stickySession struct {
	id      string
	entries map[stickyKey]memory
}

type stickyKey struct{ authority, action digest }

func (r *run) stickyKey() stickyKey {
	e := r.evidence
	return stickyKey{e.authority, hash(e.root, r.Agent, r.Action, r.Resources, string(r.Metadata),
		r.Guard.Dir, r.Workdir, e.Workspace.Branch, r.options.hash)}
}

func (r *run) exactKey() digest {
	e, sticky := r.evidence, r.stickyKey()
	return hash(sticky.authority, sticky.action, r.Session, r.Call, e.activity, e.Operations)
}

// recall returns the earlier verdict for a request, or the zero memory. It
// fails when a new verdict could not be kept, since forgetting one would reopen it.
func (c *cache) recall(r *run) (memory, error) {
	sticky, exact := r.stickyKey(), r.exactKey()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.expire()
	entries := c.session(r.Session)
	known, found := entries[sticky]
	if i := slices.IndexFunc(c.allows, func(a allowance) bool { return a.key == exact }); i >= 0 && r.Call != "" && known.effect != policy.Deny {
		known, found = c.allows[i].memory, true
	}
	if found {
		known.source = sourceCached
		return known, nil
	}
	if len(entries) >= maxSticky {
		maps.DeleteFunc(entries, func(key stickyKey, _ memory) bool { return key.authority != sticky.authority })
	}
	if len(entries) >= maxSticky {
		return memory{}, fmt.Errorf("%d requests were denied or left undecided since the last user message", maxSticky)
	}
	return memory{}, nil
}

// remember keeps a fresh verdict and returns the one that stands. That is
// another if a parallel review of the same action has just been stricter.
func (c *cache) remember(r *run, m memory) verdict {
	sticky, exact := r.stickyKey(), r.exactKey()
	c.mu.Lock()
	defer c.mu.Unlock()
	entries := c.session(r.Session)
	if known, found := entries[sticky]; found && known.effect > m.effect && (known.effect == policy.Deny || known.index >= m.index) {
		known.source = sourceCached
		return known.verdict
	}
	if m.effect == policy.Allow {
		what := approval{r.Agent, category(r.Action, r.shown())}
		c.allows = last(append(c.allows, allowance{m, exact, r.evidence.root, time.Now(), what}), maxAllows)
	} else {
		entries[sticky] = m
	}
	return m.verdict
}

// approvals lists what models have lately allowed under a root session.
func (c *cache) approvals(root string) []approval {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.expire()
	var found []approval
	for _, a := range c.allows {
		if a.root == root {
			found = append(found, a.what)
		}
	}
	return last(found, maxApprovals)
}

func (c *cache) forget(session string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sessions = slices.DeleteFunc(c.sessions, func(s stickySession) bool { return s.id == session })
	c.allows = slices.DeleteFunc(c.allows, func(a allowance) bool { return a.root == session })
}

func (c *cache) expire() {
	c.allows = slices.DeleteFunc(c.allows, func(a allowance) bool { return time.Since(a.at) >= allowLifetime })
}

// session returns a session's sticky entries, and marks them as the most recently used.
func (c *cache) session(id string) map[stickyKey]memory {
	found := stickySession{id, map[stickyKey]memory{}}
	if i := slices.IndexFunc(c.sessions, func(s stickySession) bool { return s.id == id }); i >= 0 {
		found = c.sessions[i]
		c.sessions = slices.Delete(c.sessions, i, i+1)
	}
	c.sessions = last(append(c.sessions, found), maxSessions)
	return found.entries
}
