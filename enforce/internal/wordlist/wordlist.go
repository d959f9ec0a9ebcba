// Package wordlist searches tables that are written as one string, which cost nothing at start-up.
package wordlist

import "strings"

const separators = " \t\n"

// Has reports whether word is one of the words in list.
func Has(list, word string) bool {
	if word == "" || strings.ContainsAny(word, separators) {
		return false
	}
	bounds := func(i int) bool { return i < 0 || i == len(list) || strings.IndexByte(separators, list[i]) >= 0 }
	// A search is much quicker than splitting the list, and a long line asks once for each command.
	for at := 0; ; at++ {
		ahead := strings.Index(list[at:], word)
		if ahead < 0 {
			return false
		}
		if at += ahead; bounds(at-1) && bounds(at+len(word)) {
			return true
		}
	}
}
