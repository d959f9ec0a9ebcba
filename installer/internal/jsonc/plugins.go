package jsonc

import (
	"bytes"
	"slices"

	"github.com/tailscale/hujson"
)

// Plugin is one entry of the plugins list in an OpenCode configuration.
type Plugin struct {
	// Text is the entry as written, Name its quoted package, and Options its options or "".
	Text, Name, Options string

	content     []byte
	list        *hujson.Array
	index       int
	entry, name *hujson.Value
}

func pluginList(content []byte) (list *hujson.Array, start int) {
	root, err := parse(content)
	if value := root.Find("/plugins"); err == nil && value != nil {
		list, _ = value.Value.(*hujson.Array)
		start = value.StartOffset
	}
	return list, start
}

// FindPlugin returns the last entry for a package, or nil.
func FindPlugin(content []byte, pkg string) *Plugin {
	list, _ := pluginList(content)
	if list == nil {
		return nil
	}
	for i := range slices.Backward(list.Elements) {
		entry := &list.Elements[i]
		name := entry
		if member := entry.Find("/package"); member != nil {
			name = member
		}
		if literal, ok := name.Value.(hujson.Literal); !ok || literal.String() != pkg {
			continue
		}
		found := Plugin{Text: source(content, entry), Name: source(content, name), content: content, list: list, index: i, entry: entry, name: name}
		if options := entry.Find("/options"); options != nil {
			found.Options = source(content, options)
		}
		return &found
	}
	return nil
}

// Renamed returns the file with a quoted name in place of the entry's own.
func (p *Plugin) Renamed(name string) []byte {
	return splice(p.content, p.name.StartOffset, p.name.EndOffset, name)
}

// Removed returns the file without the entry and one comma, so that plain JSON stays plain.
func (p *Plugin) Removed() []byte {
	content, start, end := p.content, p.entry.StartOffset, p.entry.EndOffset
	if after := end + len(p.entry.AfterExtra); content[after] == ',' {
		return cutLine(splice(content, after, after+1, ""), start, end)
	}
	content = cutLine(content, start, end)
	if p.index == 0 {
		return content
	}
	previous := p.list.Elements[p.index-1]
	comma := previous.EndOffset + len(previous.AfterExtra)
	return splice(content, comma, comma+1, "")
}

// cutLine removes a range, and its line too if nothing else stands on it.
func cutLine(content []byte, start, end int) []byte {
	before, after := bytes.TrimRight(content[:start], " \t"), bytes.TrimLeft(content[end:], " \t\r")
	if bytes.HasSuffix(before, []byte("\n")) && bytes.HasPrefix(after, []byte("\n")) {
		return slices.Concat(before, after[1:])
	}
	return splice(content, start, end, "")
}

// AddPlugin puts the text of an entry last in an existing plugins list.
func AddPlugin(content []byte, entry string) []byte {
	list, start := pluginList(content)
	if list == nil {
		return content
	}
	if len(list.Elements) == 0 {
		return splice(content, start+1, start+1, entry)
	}
	end := list.Elements[len(list.Elements)-1].EndOffset
	return splice(content, end, end, ", "+entry)
}
