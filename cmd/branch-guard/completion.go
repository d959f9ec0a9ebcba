package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/branch-guard/branch-guard/enforce"
	"github.com/branch-guard/branch-guard/hooks/agent"
)

// These stand in for candidates that the shell finds by itself.
const (
	completeFiles       = ":files"
	completeDirectories = ":directories"
)

var completionShells = []string{"bash", "zsh", "fish"}

// flagValues lists what may follow a flag, where that is not just any file.
var flagValues = map[string][]string{
	"C": {completeDirectories}, "repository": {completeDirectories}, "scan": {completeDirectories},
	"only": append([]string{"git", "opencode"}, agent.Hosts()...),
	"as":   actors, "shell": lineShells, "kind": forgeKinds,
}

func completionCommand() *cli.Command {
	return &cli.Command{
		Name:      "completion",
		Usage:     "print a completion script for bash, zsh or fish",
		ArgsUsage: strings.Join(completionShells, "|"),
		Description: `Examples:
   eval "$(branch-guard completion bash)"   # in ~/.bashrc
   eval "$(branch-guard completion zsh)"    # in ~/.zshrc, after compinit
   branch-guard completion fish > ~/.config/fish/completions/branch-guard.fish`,
		Flags:  []cli.Flag{&cli.BoolFlag{Name: "candidates", Hidden: true}},
		Action: runCompletion,
	}
}

func runCompletion(c *cli.Context) error {
	if c.Bool("candidates") {
		for _, candidate := range candidates(c.App, c.Args().Slice()) {
			fmt.Fprintln(c.App.Writer, candidate)
		}
		return nil
	}
	script, known := completionScripts[c.Args().First()]
	if !known || c.NArg() != 1 {
		return usageError(c, "name one shell: %s", strings.Join(completionShells, ", "))
	}
	_, err := io.WriteString(c.App.Writer, script)
	return err
}

// candidates returns what the last of words could become, each with a tab and
// a description if it has one. The shell keeps those that match what was typed.
func candidates(app *cli.App, words []string) []string {
	if len(words) == 0 {
		return nil
	}
	level := &cli.Command{Flags: app.Flags, Subcommands: app.Commands}
	var awaited cli.DocGenerationFlag
	dir, current := ".", words[len(words)-1]
	for _, word := range words[:len(words)-1] {
		switch {
		case awaited != nil && awaited.Names()[0] == "C":
			awaited, dir = nil, word
		case awaited != nil:
			awaited = nil
		case word == "--":
			return nil
		case strings.HasPrefix(word, "-"):
			awaited = flagWithValue(level, strings.TrimLeft(word, "-"))
		case level.Command(word) != nil:
			level = level.Command(word)
		}
	}
	switch {
	case awaited != nil:
		return valueCandidates(awaited, dir, current)
	case strings.HasPrefix(current, "-"):
		return flagCandidates(level)
	case level.Name == "completion":
		return completionShells
	case level.Name == "agent-hook":
		return agent.Hosts()
	case level.Name == "protect":
		return plainNames(refsIn(dir, "refs/heads/"))
	case level.Name == "unprotect":
		return plainNames(guardAt(dir).BranchKeys())
	}
	var names []string
	for _, command := range level.VisibleCommands() {
		names = append(names, command.Name+"\t"+command.Usage)
	}
	return names
}

func flagWithValue(command *cli.Command, name string) cli.DocGenerationFlag {
	for _, flag := range command.Flags {
		if flag, ok := flag.(cli.DocGenerationFlag); ok && flag.TakesValue() && slices.Contains(flag.Names(), name) {
			return flag
		}
	}
	return nil
}

func valueCandidates(flag cli.Flag, dir, current string) (values []string) {
	switch name := flag.Names()[0]; {
	case name == "remote":
		for _, ref := range refsIn(dir, "refs/remotes/") {
			remote, _, _ := strings.Cut(ref, "/")
			values = append(values, remote)
		}
		return plainNames(values)
	case name == "only":
		earlier := current[:strings.LastIndex(current, ",")+1]
		for _, part := range flagValues[name] {
			values = append(values, earlier+part)
		}
		return values
	case flagValues[name] != nil:
		return flagValues[name]
	}
	if flag, ok := flag.(*cli.StringFlag); ok && flag.TakesFile {
		return []string{completeFiles}
	}
	return nil
}

func guardAt(dir string) *enforce.Guard {
	dir, _ = filepath.Abs(dir)
	return enforce.New(enforce.Options{Dir: dir, Env: os.Environ()})
}

// refsIn returns the names below prefix in the repository at dir.
func refsIn(dir, prefix string) (names []string) {
	checkout, err := guardAt(dir).Checkout()
	if err != nil {
		return nil
	}
	for _, ref := range checkout.Refs(prefix) {
		names = append(names, strings.TrimPrefix(ref, prefix))
	}
	return names
}

// plainNames keeps, once each, the names that need no quoting: bash puts a candidate on the line as it is.
func plainNames(names []string) []string {
	plain := regexp.MustCompile(`^[\pL\pN_][\pL\pN_./+@-]*$`)
	return slices.Compact(slices.DeleteFunc(slices.Sorted(slices.Values(names)), func(name string) bool { return !plain.MatchString(name) }))
}

func flagCandidates(command *cli.Command) []string {
	var names []string
	for _, flag := range append(command.VisibleFlags(), cli.HelpFlag) {
		name := "-" + flag.Names()[0]
		if len(name) > 2 {
			name = "-" + name
		}
		if flag, ok := flag.(cli.DocGenerationFlag); ok {
			name += "\t" + strings.ReplaceAll(flag.GetUsage(), "`", "")
		}
		names = append(names, name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
