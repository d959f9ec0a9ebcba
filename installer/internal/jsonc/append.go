package jsonc

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

const blank = " \t\r\n"

// item is an element of an array or a member of an object.
type item struct {
	// first is the member's name, or else the same as value.
	first, value *hujson.Value
}

// comma returns where the item's comma stands, if it has one.
func (i item) comma(content []byte) (offset int, ok bool) {
	offset = i.value.EndOffset + len(i.value.AfterExtra)
	return offset, content[offset] == ','
}

// itemsOf reports false for anything but an array or an object.
func itemsOf(v *hujson.Value) (items []item, ok bool) {
	if v == nil {
		return nil, false
	}
	switch container := v.Value.(type) {
	case *hujson.Array:
		for i := range container.Elements {
			items = append(items, item{&container.Elements[i], &container.Elements[i]})
		}
	case *hujson.Object:
		for i := range container.Members {
			items = append(items, item{&container.Members[i].Name, &container.Members[i].Value})
		}
	default:
		return nil, false
	}
	return items, true
}

// find returns the value at a JSON pointer, or nil.
func find(content []byte, pointer string) *hujson.Value {
	root, err := parse(content)
	if err != nil || root.StartOffset > len(content) {
		return nil
	}
	return root.Find(pointer)
}

// Container returns the text of the array or object at a JSON pointer, and how many items it has. The text is empty if there is none.
func Container(content []byte, pointer string) (text string, size int) {
	value := find(content, pointer)
	if items, ok := itemsOf(value); ok {
		return source(content, value), len(items)
	}
	return "", 0
}

// HasValue reports whether content holds more than comments.
func HasValue(content []byte) bool { return find(content, "") != nil }

// Append puts value last in the array at a JSON pointer, or under a name in the object there, laid out like the rest of the file.
// Remove undoes it byte for byte, unless the container was empty.
func Append(content []byte, pointer, name string, value any) []byte {
	container := find(content, pointer)
	items, ok := itemsOf(container)
	if !ok || (name == "") != (container.Value.Kind() == '[') {
		return content
	}
	newline := "\n"
	if bytes.Contains(content, []byte("\r\n")) {
		newline = "\r\n"
	}
	outer, step := newline+indentAt(content, container.StartOffset), indentStep(content)
	if len(items) > 0 && !strings.ContainsAny(source(content, container), "\r\n") {
		outer, step = "", ""
	}
	text := outer + step + strings.ReplaceAll(encode(name, value, step), "\n", outer+step)
	closing := container.EndOffset - 1
	end := len(bytes.TrimRight(content[:closing], blank))
	if len(items) == 0 {
		return splice(content, end, closing, text+outer)
	}
	last := items[len(items)-1]
	if _, trailing := last.comma(content); trailing {
		return splice(content, end, end, text+",")
	}
	return splice(splice(content, end, end, text), last.value.EndOffset, last.value.EndOffset, ",")
}

func encode(name string, value any, step string) string {
	var text strings.Builder
	if name != "" {
		text.WriteString(Quote(name) + ": ")
	}
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", step)
	_ = encoder.Encode(value) // Callers pass plain data.
	return strings.TrimSpace(text.String())
}

// indentAt returns the blanks that start the line around an offset.
func indentAt(content []byte, offset int) string {
	line := content[bytes.LastIndexByte(content[:offset], '\n')+1 : offset]
	return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
}

func indentStep(content []byte) string {
	const usual = "  "
	if items, _ := itemsOf(find(content, "")); len(items) > 0 {
		return cmp.Or(indentAt(content, items[0].first.StartOffset), usual)
	}
	return usual
}

// Remove takes out the item at a JSON pointer, the blanks before it and one comma. Comments around it stay.
func Remove(content []byte, pointer string) []byte {
	target := find(content, pointer)
	items, _ := itemsOf(find(content, strings.TrimSuffix(path.Dir(pointer), "/")))
	index := slices.IndexFunc(items, func(i item) bool { return target != nil && i.value.StartOffset == target.StartOffset })
	if index < 0 {
		return content
	}
	start, end := items[index].first.StartOffset, target.EndOffset
	comma, hasComma := items[index].comma(content)
	if hasComma {
		content = splice(content, comma, comma+1, "")
	}
	// A line comment before the item needs a line break after it.
	endsLine := strings.ContainsRune("\r\n", rune(bytes.TrimLeft(content[end:], " \t")[0]))
	if endsLine || !bytes.Contains(items[index].first.BeforeExtra, []byte("//")) {
		start = len(bytes.TrimRight(content[:start], blank))
	}
	content = splice(content, start, end, "")
	if !hasComma && index > 0 {
		comma, _ = items[index-1].comma(content)
		content = splice(content, comma, comma+1, "")
	}
	return content
}

// Decode fills value with as much of content as fits it. A malformed file leaves it as it is.
func Decode(content []byte, value any) {
	if root, err := parse(content); err == nil {
		root.Standardize()
		_ = json.Unmarshal(root.Pack(), value)
	}
}
