package main

import (
	"slices"
	"testing"
)

func TestInterleaveRotatesAndDropsTheWarmUp(t *testing.T) {
	var order string
	replay := func(name string, samples ...float64) side {
		return func() (sample float64) {
			order, sample, samples = order+name, samples[0], samples[1:]
			return sample
		}
	}
	medians := interleave(3, replay("a", 1000, 3, 1, 2), replay("b", 1000, 10, 900, 20))
	if order != "abbaabba" || !slices.Equal(medians, []float64{2, 20}) {
		t.Errorf("ran %s, got %v", order, medians)
	}
}

func TestRowsSayWhetherTheTargetIsMet(t *testing.T) {
	for want, r := range map[string]row{
		"| x | 3.000 ms | 2.000 ms | 1.50 | ≤ 1.5 | yes |":    {"x", 3, 2, "ms", 1.5},
		"| x | 3.000 ms | 2.000 ms | 1.50 | ≤ 1.2 | **no** |": {"x", 3, 2, "ms", 1.2},
		"| x | 0.000 ms | 0.000 ms | NaN | ≤ 2 | **no** |":    {"x", 0, 0, "ms", 2},
		"| x | 3.000 MB | 2.000 MB | 1.50 |  |  |":            {"x", 3, 2, "MB", 0},
	} {
		if got := r.String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
