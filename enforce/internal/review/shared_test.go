package review

import (
	"runtime"
	"sync"
	"testing"
)

func TestSharedReadingIsFreshAndMadeOnce(t *testing.T) {
	const waiting = 50
	var shared Shared[int]
	var callers sync.WaitGroup
	readings := 0
	count := func() int {
		readings++
		return readings
	}
	first := shared.Read("here", func() int {
		for range waiting {
			callers.Go(func() {
				if got := shared.Read("here", count); got != 2 {
					t.Errorf("a caller that came during the first reading got reading %d", got)
				}
			})
		}
		stored, _ := shared.readings.Load("here")
		for stored.(*reading[int]).asked.Load() <= waiting {
			runtime.Gosched()
		}
		return count()
	})
	callers.Wait()
	if later, other := shared.Read("here", count), shared.Read("there", count); first != 1 || later != 3 || other != 4 {
		t.Errorf("got readings %d, %d and %d", first, later, other)
	}
}
