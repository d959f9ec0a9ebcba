package main

import (
	"fmt"
	"slices"
	"time"
)

const tableHead = "| Measure | Measured | Baseline | Ratio | Target | Met |\n|---|--:|--:|--:|--:|---|\n"

// row compares one measurement with its baseline.
type row struct {
	name               string
	measured, baseline float64
	unit               string
	// atMost is the target for the ratio. A row that only gives context has none.
	atMost float64
}

func (r row) String() string {
	ratio := r.measured / r.baseline
	target, met := "", ""
	if r.atMost > 0 {
		target, met = fmt.Sprintf("≤ %g", r.atMost), "**no**"
		if ratio <= r.atMost {
			met = "yes"
		}
	}
	return fmt.Sprintf("| %s | %.3f %s | %.3f %[3]s | %.2[5]f | %s | %s |", r.name, r.measured, r.unit, r.baseline, ratio, target, met)
}

// side takes one sample of one side of a comparison.
type side func() float64

// interleave returns each side's median over some rounds, after one to warm up.
// Every round runs every side and starts with the next, so drift and noise hit all alike.
func interleave(rounds int, sides ...side) []float64 {
	samples := make([][]float64, len(sides))
	for round := range rounds + 1 {
		for turn := range sides {
			i := (round + turn) % len(sides)
			samples[i] = append(samples[i], sides[i]())
		}
	}
	medians := make([]float64, len(sides))
	for i := range sides {
		medians[i] = median(samples[i][1:])
	}
	return medians
}

func median(samples []float64) float64 {
	if len(samples) == 0 {
		return 0
	}
	sorted := slices.Sorted(slices.Values(samples))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func milliseconds(work func()) float64 {
	start := time.Now()
	work()
	return time.Since(start).Seconds() * 1000
}
