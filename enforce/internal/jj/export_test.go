package jj

import "time"

// A busy machine must not turn an answer into a timeout.
func init() { askTime = time.Minute }
