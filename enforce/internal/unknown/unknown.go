// Package unknown marks the parts of a string that cannot be known before a
// command runs. The marks are Unicode noncharacters, so they pass through
// quoting, expansion and nested shells like any other text.
package unknown

import "strings"

const (
	// Text stands for any text within one word.
	Text = "\uFDD0"
	// Words stands for any number of words, as an unquoted expansion gives.
	Words = "\uFDD1"
	// Commit stands for the id of a commit, which is one word and names no branch.
	Commit = "\uFDD2"

	marks = Text + Words + Commit
	// lead is the bytes that every mark starts with, which are quicker to look for.
	lead = "\xEF\xB7"
)

// In reports whether any part of s is unknown.
func In(s string) bool {
	return strings.Contains(s, lead) && strings.ContainsAny(s, marks)
}

// Prefix returns the known start of s.
func Prefix(s string) string {
	if i := strings.IndexAny(s, marks); i >= 0 {
		return s[:i]
	}
	return s
}

// Suffix returns the known end of s.
func Suffix(s string) string {
	if i := strings.LastIndexAny(s, marks); i >= 0 {
		return s[i+len(Text):]
	}
	return s
}

// MayEqual reports whether s could turn out to be known.
func MayEqual(s, known string) bool {
	if !In(s) {
		return s == known
	}
	rest, starts := strings.CutPrefix(known, Prefix(s))
	return starts && strings.HasSuffix(rest, Suffix(s))
}

// MayStartWith reports whether s could turn out to start with prefix.
func MayStartWith(s, prefix string) bool {
	return strings.HasPrefix(s, prefix) || In(s) && strings.HasPrefix(prefix, Prefix(s))
}

// Show returns s for people to read, with * for each unknown part.
func Show(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(OneWord(s), Commit, Text), Text, "*")
}

// Hide is the reverse of Show, for names in which * cannot otherwise occur.
func Hide(s string) string { return strings.ReplaceAll(s, "*", Text) }

// OneWord returns s as a quoted expansion would give it: its unknown parts no longer split.
func OneWord(s string) string { return strings.ReplaceAll(s, Words, Text) }

// Split takes the pieces that text was cut into, and lets each that is wholly unknown stand for any number of them.
func Split(pieces []string) []string {
	for i, piece := range pieces {
		if piece == Text {
			pieces[i] = Words
		}
	}
	return pieces
}
