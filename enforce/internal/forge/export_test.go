package forge

import (
	"testing"
	"time"
)

// A busy machine must not turn an answer into a timeout.
func init() { lookupTime = time.Minute }

// Hurry cuts lookups short until the end of a test, which must not be parallel.
func Hurry(t *testing.T) {
	usual := lookupTime
	lookupTime = 50 * time.Millisecond
	t.Cleanup(func() { lookupTime = usual })
}
