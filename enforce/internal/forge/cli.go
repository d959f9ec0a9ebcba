package forge

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	words "mvdan.cc/sh/v3/shell"

	"github.com/branch-guard/branch-guard/enforce/internal/getopt"
	"github.com/branch-guard/branch-guard/enforce/internal/proc"
	"github.com/branch-guard/branch-guard/enforce/internal/unknown"
	"github.com/branch-guard/branch-guard/enforce/internal/wordlist"
)

// This file reads the arguments of gh, glab and tea.

// builtIn has the common commands, which no alias can hide. Knowing them saves reading the user's aliases.
const builtIn = "api pr mr issue repo release run workflow ci auth search label browse status gist config help"

// command follows a CLI's arguments.
func (r *run) command(s *service, args []string) proc.Status {
	if len(args) > 0 && s.aliases != "" && !wordlist.Has(builtIn, args[0]) && !strings.HasPrefix(args[0], "-") {
		expansion := r.alias(s, args[0])
		if script, isShell := strings.CutPrefix(expansion, "!"); isShell {
			return r.Shell(script, args[1:]...)
		}
		args = expandAlias(expansion, args)
	}
	if s == &gitea {
		args = withLongOptions(args)
	}
	if len(args) > 2 && args[0] == "repo" && args[1] == "clone" {
		if parsed := parse("u|upstream-remote-name= g|group=", args[2:]); !parsed.Has("help", "group") && parsed.Operand(0) != "" {
			return r.clone(repository{service: s}.withName(parsed.Operand(0)), parsed.Operands[1:])
		}
	}
	r.Touch()
	status := proc.Either
	for _, c := range r.commandChanges(s, args) {
		if r.follow(c) {
			status = proc.Success
		}
	}
	if !r.printed {
		r.Print(unknown.Text)
	}
	return status
}

// clone runs git as the CLI does, so that what follows is judged in the new checkout.
func (r *run) clone(source repository, gitArgs []string) proc.Status {
	url := "https://" + cmp.Or(source.host, source.service.home, unknown.Text) + "/" + source.path
	return r.Exec(append([]string{"git", "clone", url}, gitArgs...)...)
}

func (r *run) commandChanges(s *service, args []string) []change {
	if slices.Contains(args, "api") {
		if parsed := parse(s.api, args); parsed.Operand(0) == "api" && !parsed.Has("help") {
			return r.apiChanges(s, parsed)
		}
	}
	if len(args) > 3 && args[0] == "alias" && args[1] == "set" {
		parsed := parse("s|shell", args)
		r.SetFact(s.cli+" alias "+parsed.Operand(2), when(parsed.Has("shell"), "!")+parsed.Operand(3))
	}
	for i := range s.commands {
		row := &s.commands[i]
		group, name, _ := strings.Cut(row.words, " ")
		isGroup := func(arg string) bool { return hasWord(group, "|", arg) }
		isName := func(arg string) bool { return hasWord(name, "|", arg) }
		if !slices.ContainsFunc(args, isGroup) || !slices.ContainsFunc(args, isName) {
			continue
		}
		if parsed := parse(row.options, args); isGroup(parsed.Operand(0)) && isName(parsed.Operand(1)) && !parsed.Has("help") {
			return r.ruleChanges(s, row, parsed)
		}
	}
	return nil
}

// parse adds the options that every command has, unless its own take the same letters.
func parse(options getopt.Spec, args []string) getopt.Parsed {
	parsed := (options + " R|repo= h|help").Parse(args)
	for i := range parsed.Options {
		// These CLIs take -X=PUT for -XPUT.
		parsed.Options[i].Value = strings.TrimPrefix(parsed.Options[i].Value, "=")
	}
	return parsed
}

// withLongOptions respells -repo as --repo, which is how tea reads it.
func withLongOptions(args []string) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		if name, _, _ := strings.Cut(arg, "="); len(name) > 2 && name[0] == '-' && name[1] != '-' {
			args[i] = "-" + arg
		}
	}
	return args
}

func (r *run) ruleChanges(s *service, row *command, parsed getopt.Parsed) []change {
	get := func(name string) string {
		if name == "1" {
			return parsed.Operand(2)
		}
		option, given := parsed.Last(name)
		return cmp.Or(option.Value, when(given && !strings.Contains(string(row.options)+" repo=", name+"="), "true"))
	}
	var changes []change
	for i := range row.rules {
		rule := &row.rules[i]
		if c, applies := rule.apply(repository{}, get); applies {
			c.repo = r.named(s, fill(rule.in, get), parsed)
			changes = append(changes, c)
		}
	}
	r.auto = isSet(get("auto"))
	return changes
}

// named returns the repository that a command is for: its own operand, -R, the CLI's variable, or else the checkout's.
func (r *run) named(s *service, operand string, parsed getopt.Parsed) repository {
	repo := repository{service: s, remote: parsed.Value("remote")}
	name := cmp.Or(operand, parsed.Value("repo"))
	if s.repoVariable != "" {
		repo.host, _ = splitURL(r.Getenv(s.hostVariable))
		name = cmp.Or(name, r.Getenv(s.repoVariable))
	}
	if s == &gitea && name != "" && !unknown.In(name) && r.Exists(filepath.Join(name, ".git")) {
		r.SetDir(r.Real(name))
		return repo
	}
	return repo.withName(name)
}

func (r *run) apiChanges(s *service, parsed getopt.Parsed) []change {
	method := "GET"
	if parsed.Has("raw-field", "Field", "input", "data") {
		method = "POST"
	}
	req := request{method: strings.ToUpper(cmp.Or(parsed.Value("method"), method)), body: fields{}}
	if req.reads() {
		return nil
	}
	repo := r.named(s, "", parsed)
	for _, option := range parsed.Options {
		switch name, value, _ := strings.Cut(option.Value, "="); {
		case option.Name == "raw-field":
			req.body.set(name, value)
		case option.Name == "Field" && strings.HasPrefix(value, "@"):
			req.body.set(name, r.read(value[1:]))
		case option.Name == "Field":
			req.body.set(name, r.withPlaceholders(value, repo))
		}
	}
	if unknown.In(parsed.Operand(2)) {
		// An expansion may hold more fields.
		req.body.set(unknown.Text, nil)
	}
	req.url = r.withPlaceholders(parsed.Operand(1), repo)
	if parsed.Has("data") {
		req.body = parseBody(orFile(parsed.Value("data"), "@", r.read))
	} else if parsed.Has("input") {
		// The fields then go in the query.
		req.url = withQuery(req.url, append(parsed.Values("raw-field"), parsed.Values("Field")...))
		req.body = parseBody(r.read(parsed.Value("input")))
	}
	if strings.HasPrefix(req.url, "https://") || strings.HasPrefix(req.url, "http://") {
		return changesAt(req)
	}
	route := strings.TrimPrefix(strings.TrimPrefix(req.url, "/"), "api/v1/")
	host, _ := splitURL(cmp.Or(parsed.Value("hostname"), repo.host))
	return s.changes(host, route, req)
}

// withPlaceholders fills in {owner}, :id and the like. It looks at the checkout only if there is one to fill.
func (r *run) withPlaceholders(text string, repo repository) string {
	if !strings.ContainsAny(text, "{:") {
		return text
	}
	for _, name := range []string{"owner", "repo", "branch", "fullpath", "id", "group/:namespace", "namespace", "group"} {
		for _, placeholder := range []string{"{" + name + "}", ":" + name} {
			if strings.Contains(text, placeholder) {
				text = strings.ReplaceAll(text, placeholder, r.placeholder(name, repo))
			}
		}
	}
	return text
}

func (r *run) placeholder(name string, repo repository) string {
	path := cmp.Or(r.resolve(repo).path, unknown.Text+"/"+unknown.Text)
	slash := strings.LastIndexByte(path, '/')
	switch name {
	case "branch":
		return cmp.Or(r.checkout().Branch(), unknown.Text)
	case "repo":
		return path[slash+1:]
	case "id", "fullpath":
		return strings.ReplaceAll(path, "/", "%2F")
	}
	return strings.ReplaceAll(cmp.Or(path[:max(slash, 0)], unknown.Text), "/", "%2F")
}

// alias returns what one of the user's aliases stands for, or nothing. The CLIs write each as "name: text" on a line of YAML.
func (r *run) alias(s *service, name string) string {
	if set := r.Fact(s.cli + " alias " + name); set != "" {
		return set
	}
	path := filepath.Join(cmp.Or(r.Getenv("XDG_CONFIG_HOME"), r.Getenv("HOME")+"/.config"), s.aliases)
	if dir := r.Getenv(s.configVariable); dir != "" {
		path = filepath.Join(dir, filepath.Base(s.aliases))
	}
	text := r.Read(path)
	if s == &github {
		_, text, _ = strings.Cut(text, "aliases:")
	}
	for line := range strings.Lines(text) {
		if value, found := strings.CutPrefix(strings.TrimSpace(line), name+": "); found {
			if len(value) > 1 && (value[0] == '\'' || value[0] == '"') {
				value = strings.NewReplacer("''", "'", `\"`, `"`).Replace(value[1 : len(value)-1])
			}
			return value
		}
	}
	return when(name == "co" && s == &github, "pr checkout")
}

// expandAlias puts the arguments in place of $1 to $9, and the others at the end.
func expandAlias(expansion string, args []string) []string {
	if expansion == "" {
		return args
	}
	var rest []string
	for i, arg := range args[1:] {
		if parameter := "$" + string(rune('1'+i)); i < 9 && strings.Contains(expansion, parameter) {
			expansion = strings.ReplaceAll(expansion, parameter, arg)
		} else {
			rest = append(rest, arg)
		}
	}
	expanded, err := words.Split(expansion)
	if err != nil {
		expanded = strings.Fields(expansion)
	}
	return append(expanded, rest...)
}

func when(applies bool, text string) string {
	if applies {
		return text
	}
	return ""
}
