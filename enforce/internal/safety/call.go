package safety

import (
	"path"
	"slices"
	"strings"

	"github.com/branch-guard/branch-guard/enforce/internal/shell"
	"github.com/branch-guard/branch-guard/enforce/internal/wordlist"
)

// call is a command read by its program's grammar.
type call struct {
	shell.Command
	// name is the program without its directory, then the subcommand if that has a grammar: "rm", "git log".
	name    string
	grammar grammar
	// leading holds the options before the subcommand.
	leading []option
	arguments
	// wraps reports that the arguments are another command, which has a call of its own.
	wraps bool
}

func readCalls(commands []shell.Command) (own, scripted []call) {
	for i, command := range commands {
		c := readCall(command)
		if i+1 < len(commands) {
			next := commands[i+1]
			c.wraps = next.Stmt == c.Stmt && next.InFile == c.InFile && len(next.Wrappers) > len(c.Wrappers)
		}
		if c.InFile {
			scripted = append(scripted, c)
		} else {
			own = append(own, c)
		}
	}
	return own, scripted
}

func readCall(command shell.Command) call {
	// Case does not matter to the usual file systems of macOS.
	c := call{Command: command, name: strings.ToLower(path.Base(command.Args[0]))}
	c.grammar = grammarOf(c.name)
	args := command.Args[1:]
	if c.grammar.subcommands {
		leading := c.grammar.parse(args)
		c.leading, args = leading.options, leading.operands
		if len(args) > 0 {
			c.name += " " + args[0]
			c.grammar, args = grammarOf(c.name), args[1:]
		}
	}
	if c.name == "jq" {
		args = withoutJqVariables(args)
	}
	c.arguments = c.grammar.parse(args)
	return c
}

// program is the name without a subcommand.
func (c call) program() string {
	program, _, _ := strings.Cut(c.name, " ")
	return program
}

// has reports whether any of the options is given.
func (c call) has(names string) bool { return len(c.values(names)) > 0 }

// values returns the value of each use of the options.
func (c call) values(names string) (values []string) {
	for _, o := range c.options {
		if wordlist.Has(names, o.name) {
			values = append(values, o.value)
		}
	}
	return values
}

// starts reports whether the operands begin with these words.
func (c call) starts(words ...string) bool {
	return len(c.operands) >= len(words) && slices.Equal(c.operands[:len(words)], words)
}

// fileWord is an argument that names a file or, unless certain, may do so.
type fileWord struct {
	path    string
	certain bool
}

// files returns the arguments that are files rather than patterns, messages or ref names.
func (c call) files() (words []fileWord) {
	if c.wraps {
		return nil
	}
	for _, o := range slices.Concat(c.leading, c.options) {
		switch {
		case o.file:
			words = append(words, fileWord{o.value, true})
		case !o.known && o.value != "":
			words = append(words, possibleFile(o.value))
		case c.name == "curl" && o.value != "" && wordlist.Has(curlBodies, o.name):
			if path, found := curlFile(o); found {
				words = append(words, fileWord{path, true})
			}
		}
	}
	for i, operand := range c.operands {
		words = append(words, c.operandFiles(i, operand)...)
	}
	return words
}

func (c call) operandFiles(i int, operand string) []fileWord {
	switch c.grammar.operands {
	case text:
		return nil
	case files:
		return []fileWord{{operand, true}}
	case patternThenFiles:
		if i == 0 && !c.has(c.grammar.instead) {
			return nil
		}
		return []fileWord{{operand, true}}
	case patternThenRevisions:
		if i == 0 && !c.has(c.grammar.instead) {
			return nil
		}
		fallthrough
	case revisions:
		_, inTree, found := strings.Cut(operand, ":")
		switch {
		case strings.HasPrefix(operand, ":!") || strings.HasPrefix(operand, ":^") || strings.HasPrefix(operand, ":(exclude"):
			return nil
		case found && !strings.HasPrefix(inTree, "/"):
			return []fileWord{{inTree[strings.LastIndexAny(inTree, ":)")+1:], true}}
		case found:
			return []fileWord{{strings.TrimLeft(inTree, "/"), false}}
		}
		return []fileWord{{operand, c.separator >= 0 && i >= c.separator}}
	}
	return []fileWord{possibleFile(operand)}
}

// possibleFile finds the path in an argument of unknown meaning, such as if=PATH, @PATH or file://PATH.
func possibleFile(word string) fileWord {
	if path, found := strings.CutPrefix(word, "file://"); found {
		return fileWord{path, true}
	}
	if strings.Contains(word, "://") {
		return fileWord{}
	}
	if key, value, found := strings.Cut(word, "="); found && !strings.ContainsAny(key, "/ ") {
		word = value
	}
	return fileWord{path: strings.TrimPrefix(word, "@")}
}

// curlFile returns the file that a body option sends: @FILE, or for some of them NAME@FILE, NAME=@FILE and NAME=<FILE.
func curlFile(o option) (path string, found bool) {
	name, value, named := strings.Cut(o.value, "=")
	switch o.name {
	case "data-raw", "form-string":
		return "", false
	case "F", "form":
		path, _, _ = strings.Cut(value, ";")
		return strings.TrimLeft(path, "@<"), strings.IndexAny(value, "@<") == 0
	case "data-urlencode":
		_, path, found = strings.Cut(name, "@")
		return path, found && !named
	}
	return strings.CutPrefix(o.value, "@")
}
