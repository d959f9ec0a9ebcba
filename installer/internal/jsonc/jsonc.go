// Package jsonc edits JSON with comments in place: every byte outside an edit stays as it was.
// An edit that does not apply, as in a malformed file, returns the content unchanged.
package jsonc

import (
	"bytes"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// parse keeps offsets true to content. It gives an empty object for a file that holds only comments.
func parse(content []byte) (hujson.Value, error) {
	const byteOrderMark = "\uFEFF"
	text := append(bytes.Clone(content), '\n') // hujson wants a newline after a last // comment.
	if bytes.HasPrefix(text, []byte(byteOrderMark)) {
		copy(text, "   ")
	}
	for i, char := range text {
		if char == '\r' && text[i+1] != '\n' {
			text[i] = '\n' // For hujson a lone CR does not end a comment.
		}
	}
	if hujson.Extra(text).IsValid() {
		text = append(text, "{}"...)
	}
	return hujson.Parse(text)
}

// Check returns why content is not JSON with comments.
func Check(content []byte) error {
	_, err := parse(content)
	return err
}

// Quote returns text as a JSON string.
func Quote(text string) string { return string(hujson.String(text)) }

func splice(content []byte, start, end int, text string) []byte {
	return slices.Concat(content[:start], []byte(text), content[end:])
}

func source(content []byte, v *hujson.Value) string {
	return string(content[v.StartOffset:v.EndOffset])
}

// Has reports whether content has a value at a JSON pointer.
func Has(content []byte, pointer string) bool {
	root, err := parse(content)
	return err == nil && root.Find(pointer) != nil
}

// AddMember puts a member first in the top-level object, and leaves a comma after it.
func AddMember(content []byte, name, value string) []byte {
	root, err := parse(content)
	if _, isObject := root.Value.(*hujson.Object); err != nil || !isObject {
		return content
	}
	newline := "\n"
	if bytes.Contains(content, []byte("\r\n")) {
		newline = "\r\n"
	}
	member := newline + "  " + Quote(name) + ": " + strings.ReplaceAll(value, "\n", newline) + ","
	if root.StartOffset > len(content) {
		if len(content) > 0 && !bytes.HasSuffix(content, []byte("\n")) {
			content = slices.Concat(content, []byte(newline))
		}
		return slices.Concat(content, []byte("{"+member+newline+"}"+newline))
	}
	return splice(content, root.StartOffset+1, root.StartOffset+1, member)
}
