// Package mcp reads a call of an MCP server's tool as the command that does the same.
package mcp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/url"
	"strings"

	"github.com/branch-guard/branch-guard/enforce/internal/unknown"
)

// tool is one that writes. In its command, {name} is an argument that it needs, and a word with {name?} is left out without one.
type tool struct{ name, command string }

const repository = "repos/{owner}/{repo}"

// A name that ends in another comes before it.
var tools = []tool{
	// The reference git server.
	{"git_commit", "git -C{repo_path?} commit -m message"},
	{"git_add", "git -C{repo_path?} add ."},
	{"git_reset", "git -C{repo_path?} reset"},
	{"git_create_branch", "git -C{repo_path?} branch -- {branch_name} {base_branch?}"},
	{"git_checkout", "git -C{repo_path?} checkout {branch_name}"},
	// GitHub's server.
	{"create_or_update_file", "gh api -XPUT " + repository + "/contents/file -fbranch={branch?}"},
	{"delete_file", "gh api -XDELETE " + repository + "/contents/file -fbranch={branch?}"},
	{"push_files", "gh api -XPUT " + repository + "/contents/file -fbranch={branch?}"},
	{"create_branch", "gh api -XPOST " + repository + "/git/refs -fref=refs/heads/{branch}"},
	{"delete_branch", "gh api -XDELETE " + repository + "/git/refs/heads/{branch}"},
	{"merge_pull_request", "gh api -XPUT " + repository + "/pulls/{pullNumber}/merge"},
	{"update_pull_request_branch", "gh api -XPUT " + repository + "/pulls/{pullNumber}/update-branch"},
	{"create_repository_ruleset", "gh api -XPOST orgs/{org}/rulesets"},
	{"delete_repository", "gh api -XDELETE " + repository},
}

// Command returns the tool's own name and the command that it amounts to, or nil for a tool that does not write to a branch.
// Hosts put the server's name, which the user chooses, before the tool's.
func Command(name string, input json.RawMessage) (toolName string, argv []string) {
	for _, t := range tools {
		if prefix, found := strings.CutSuffix(name, t.name); found && (prefix == "" || strings.ContainsAny(prefix[len(prefix)-1:], "_-./:")) {
			if argv = t.filled(arguments(input)); argv != nil {
				return t.name, argv
			}
		}
	}
	return "", nil
}

// arguments returns the values of a tool's input as text, or nil if it cannot be read.
func arguments(input json.RawMessage) map[string]string {
	var text string
	if json.Unmarshal(input, &text) == nil {
		// Some hosts send the object as a string.
		input = json.RawMessage(text)
	}
	var raw map[string]json.RawMessage
	if json.Unmarshal(input, &raw) != nil {
		return nil
	}
	values := map[string]string{}
	for name, value := range raw {
		if text = ""; json.Unmarshal(value, &text) != nil {
			text = string(bytes.TrimSuffix(value, []byte(".0")))
		}
		values[name] = text
	}
	// These are the spellings of older versions of GitHub's server, and of other forges' tools that have the same names.
	values["pullNumber"] = cmp.Or(values["pullNumber"], values["pull_number"], values["index"])
	values["branch"] = cmp.Or(values["branch"], values["branch_name"])
	return values
}

func (t tool) filled(values map[string]string) []string {
	// Other servers have a delete_file too.
	if values != nil && strings.Contains(t.command, repository) && values["owner"]+values["repo"] == "" {
		return nil
	}
	var argv []string
	for word := range strings.FieldsSeq(t.command) {
		text := fill(word, values)
		if dir, isDir := strings.CutPrefix(text, "-C"); isDir {
			argv = append(argv, "-C", dir)
		} else if text != "" {
			argv = append(argv, text)
		}
	}
	return argv
}

func fill(word string, values map[string]string) string {
	isRoute, text := strings.HasPrefix(word, repository), ""
	for {
		before, rest, found := strings.Cut(word, "{")
		if !found {
			return text + word
		}
		name, after, _ := strings.Cut(rest, "}")
		name, optional := strings.CutSuffix(name, "?")
		value := values[name]
		switch {
		case value == "" && optional && values != nil:
			return ""
		case value == "":
			value = unknown.Text
		case isRoute:
			value = url.PathEscape(value)
		}
		text, word = text+before+value, after
	}
}
