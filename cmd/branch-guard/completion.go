package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// These stand in for candidates that the shell finds by itself.
const (
	completeFiles       = ":files"
	completeDirectories = ":directories"
)

var completionShells = []string{"bash", "zsh", "fish"}

// flagValues lists what may follow a flag, where that is not just any file.
var flagValues = map[string][]string{"C": {completeDirectories}, "as": actors, "shell": lineShells, "only": {"git", "opencode", "claude", "codex", "gemini", "copilot", "cursor"}}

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
	for _, word := range words[:len(words)-1] {
		switch {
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
		return valueCandidates(awaited)
	case strings.HasPrefix(words[len(words)-1], "-"):
		return flagCandidates(level)
	case level.Name == "completion":
		return completionShells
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

func valueCandidates(flag cli.Flag) []string {
	if values, listed := flagValues[flag.Names()[0]]; listed {
		return values
	}
	if flag, ok := flag.(*cli.StringFlag); ok && flag.TakesFile {
		return []string{completeFiles}
	}
	return nil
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
