package review

import (
	"sync"
	"sync/atomic"
)

// Shared lets concurrent callers share a costly reading. Nobody gets one that
// began before they asked, so it is as fresh as their own. The zero Shared is ready.
type Shared[T any] struct {
	// readings maps each key to its *reading[T].
	readings sync.Map
}

// reading is the latest value under one key.
type reading[T any] struct {
	asked atomic.Int64

	mu sync.Mutex
	// serves is how many callers had asked when the reading of value began.
	serves int64
	value  T
}

// Read returns what read does, or what another caller's did for the same key.
func (s *Shared[T]) Read(key string, read func() T) T {
	stored, _ := s.readings.LoadOrStore(key, &reading[T]{})
	r := stored.(*reading[T])
	ticket := r.asked.Add(1)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.serves < ticket {
		asked := r.asked.Load()
		r.value = read()
		r.serves = asked
	}
	return r.value
}
