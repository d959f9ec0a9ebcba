package jsonc

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// Path leads from the top-level object to a value, key by key.
type Path []string

// container is an object or a list, by its offsets in a file.
type container struct {
	open, close int
	items       []namedItem
}

// namedItem is a member or an element.
type namedItem struct {
	// name is a member's key, or an element's text.
	name       string
	value      *hujson.Value
	start, end int
	// comma is the offset of the comma after it, or zero.
	comma int
}

func containerOf(content []byte, v *hujson.Value) (c container, ok bool) {
	add := func(first, value *hujson.Value) {
		literal, _ := first.Value.(hujson.Literal)
		it := namedItem{name: literal.String(), value: value, start: first.StartOffset, end: value.EndOffset}
		if after := it.end + len(value.AfterExtra); content[after] == ',' {
			it.comma = after
		}
		c.items = append(c.items, it)
	}
	switch composite := v.Value.(type) {
	case *hujson.Object:
		for i := range composite.Members {
			add(&composite.Members[i].Name, &composite.Members[i].Value)
		}
	case *hujson.Array:
		for i := range composite.Elements {
			add(&composite.Elements[i], &composite.Elements[i])
		}
	default:
		return c, false
	}
	c.open, c.close = v.StartOffset, v.EndOffset-1
	return c, true
}

func (c container) index(name string) int {
	return slices.IndexFunc(c.items, func(it namedItem) bool { return it.name == name })
}

func containerAt(content []byte, path Path) (container, bool) {
	root, err := parse(content)
	if err != nil || root.StartOffset > len(content) {
		return container{}, false
	}
	c, ok := containerOf(content, &root)
	for _, key := range path {
		at := c.index(key)
		if at < 0 {
			return container{}, false
		}
		c, ok = containerOf(content, c.items[at].value)
	}
	return c, ok
}

// Items returns the keys of the object, or the strings of the list, at path.
func Items(content []byte, path Path) (names []string, found bool) {
	c, found := containerAt(content, path)
	for _, it := range c.items {
		names = append(names, it.name)
	}
	return names, found
}

// Text returns the object or list at path as it is written, or nothing.
func Text(content []byte, path Path) string {
	if c, found := containerAt(content, path); found {
		return string(content[c.open : c.close+1])
	}
	return ""
}

// Newline returns the line ending that content uses.
func Newline(content []byte) string {
	return cmp.Or(string(regexp.MustCompile(`\r\n?|\n`).Find(content)), "\n")
}

// lineStart returns the indentation of the line that holds offset, and whether only that comes before offset.
func lineStart(content []byte, offset int) (indent string, first bool) {
	line := string(content[bytes.LastIndexAny(content[:offset], "\r\n")+1 : offset])
	rest := strings.TrimLeft(line, " \t")
	return line[:len(line)-len(rest)], rest == ""
}

// AppendText puts text last in the object or list at path, laid out like what is there.
// In text a line feed and a tab stand for the file's own line ending and step of indentation; on one line they become a space.
func AppendText(content []byte, path Path, text string) []byte {
	c, found := containerAt(content, path)
	if !found {
		return content
	}
	top, _ := containerAt(content, nil)
	step, spread := "  ", bytes.ContainsAny(content[top.open:top.close], "\r\n")
	if spread && len(top.items) > 0 {
		indent, _ := lineStart(content, top.items[0].start)
		step = cmp.Or(indent, step)
	}
	inline := strings.NewReplacer("\n", " ", "\t", "").Replace(text)
	ownLine := func(indent string) string {
		return strings.NewReplacer("\n", Newline(content)+indent, "\t", step).Replace("\n" + text)
	}
	// Comments after the last item stay with it, so the new line goes where the blank space before the bracket starts.
	tail := len(bytes.TrimRight(content[:c.close], " \t\r\n"))
	closesLine := bytes.ContainsAny(content[tail:c.close], "\r\n")
	if len(c.items) == 0 {
		outer, _ := lineStart(content, c.open)
		switch {
		case closesLine:
			return splice(content, tail, tail, ownLine(outer+step))
		case spread && content[c.open] == '{':
			return splice(content, tail, c.close, ownLine(outer+step)+Newline(content)+outer)
		}
		return splice(content, c.open+1, c.open+1, inline)
	}
	last := c.items[len(c.items)-1]
	indent, first := lineStart(content, last.start)
	if !first || !closesLine {
		return splice(content, last.end, last.end, ", "+inline)
	}
	if last.value.Value.Kind() == '{' && len(path) > 0 && !bytes.ContainsAny(content[last.start:last.end], "\r\n") {
		text = inline
	}
	if last.comma != 0 {
		return splice(content, tail, tail, ownLine(indent)+",")
	}
	return splice(splice(content, tail, tail, ownLine(indent)), last.end, last.end, ",")
}

// RemoveNamed takes the first member or string of that name out of the object or list at path. Its comments stay.
func RemoveNamed(content []byte, path Path, name string) []byte {
	c, _ := containerAt(content, path)
	at := c.index(name)
	if at < 0 {
		return content
	}
	it := c.items[at]
	indent, first := lineStart(content, it.start)
	var kept string
	for _, token := range regexp.MustCompile(`"(?:\\.|[^"\\])*"|//[^\r\n]*|/\*(?s:.*?)\*/`).FindAllString(string(content[it.start:it.end]), -1) {
		if token[0] == '/' {
			kept += token + Newline(content) + indent
		}
	}
	if it.comma != 0 {
		content = splice(content, it.comma, it.comma+1, "")
	}
	content = splice(content, it.start, it.end, kept)
	gap := it.start + len(kept)
	before, after := len(bytes.TrimRight(content[:gap], " \t")), len(content)-len(bytes.TrimLeft(content[gap:], " \t"))
	switch endsLine := content[after] == '\r' || content[after] == '\n'; {
	case endsLine && (first || kept != ""):
		content = splice(content, len(bytes.TrimSuffix(bytes.TrimSuffix(content[:before], []byte("\n")), []byte("\r"))), after, "")
	case endsLine || (at == len(c.items)-1 && !first && kept == ""):
		content = splice(content, before, gap, "")
	default:
		content = splice(content, gap, after, "")
	}
	if at > 0 && it.comma == 0 {
		return splice(content, c.items[at-1].comma, c.items[at-1].comma+1, "")
	}
	if c, _ = containerAt(content, path); len(bytes.TrimSpace(content[c.open+1:c.close])) == 0 {
		return splice(content, c.open+1, c.close, "")
	}
	return content
}
