package config

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/branch-guard/branch-guard/enforce/internal/disk"
)

const productName = "branch-guard"

// Plugin is one entry of the plugins list in an OpenCode configuration file.
type Plugin struct {
	Package string
	// Options is standard JSON, or nil.
	Options []byte
}

// OpenCode is what one OpenCode configuration file holds for us.
type OpenCode struct {
	Plugins []Plugin
	// Source is the options of our last entry; nil when the file has no entry of ours.
	Source *Source
}

var openCodeFiles disk.Memo[OpenCode]

// ParseOpenCode reads an opencode.json or opencode.jsonc.
func ParseOpenCode(file string, content []byte) OpenCode {
	return openCodeFiles.Parse(file, content, func() OpenCode {
		doc, err := parseDocument(file, content)
		if err == nil {
			return doc.openCode()
		}
		// A broken file that never mentions us cannot be hiding a policy.
		if bytes.Contains(bytes.ReplaceAll(content, []byte{0}, nil), []byte(productName)) {
			return OpenCode{Source: &Source{Path: file, Err: err, AgentsOnly: true}}
		}
		return OpenCode{}
	})
}

func (d *document) openCode() OpenCode {
	var found OpenCode
	list := d.root.Find("/plugins")
	if list == nil {
		return found
	}
	entries, ok := list.Value.(*hujson.Array)
	if !ok {
		return found
	}
	for i := range entries.Elements {
		entry := &entries.Elements[i]
		var plugin Plugin
		plugin.Package, _ = text(entry)
		if name := entry.Find("/package"); name != nil {
			plugin.Package, _ = text(name)
		}
		options := entry.Find("/options")
		if options != nil {
			plugin.Options = standardJSON(options)
		}
		found.Plugins = append(found.Plugins, plugin)
		if IsOurs(plugin.Package) {
			source := Source{Path: d.path, AgentsOnly: true}
			if options != nil {
				source = d.source(options, true)
			}
			found.Source = &source
		}
	}
	return found
}

// IsOurs reports whether a package name or path is this plugin, or the opencode-branch-guard that it replaces.
func IsOurs(name string) bool {
	if strings.HasPrefix(name, "-") {
		return false
	}
	dir, last := path.Split(path.Clean(strings.ReplaceAll(name, `\`, "/")))
	if unversioned, _, _ := strings.Cut(last, "@"); slices.Contains([]string{"src", "dist", "opencode", "package"}, unversioned) {
		last = path.Base(dir)
	}
	return strings.Contains(last, productName)
}
