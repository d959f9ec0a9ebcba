package wordlist

import (
	"slices"
	"strings"
	"testing"
)

func TestHasAgreesWithSplitting(t *testing.T) {
	const list = "diff-tree diff  aa\n\ta log\n show-ref"
	for start := range len(list) {
		for end := start; end <= len(list); end++ {
			word := list[start:end]
			if got, want := Has(list, word), slices.Contains(strings.Fields(list), word); got != want {
				t.Errorf("%q: got %v", word, got)
			}
		}
	}
}
