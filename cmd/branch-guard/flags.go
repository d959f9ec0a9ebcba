package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/branch-guard/branch-guard/enforce"
)

func directoryFlag() cli.Flag {
	return &cli.StringFlag{Name: "C", Usage: "run as if started in `DIR`", TakesFile: true}
}

// directory returns the absolute directory to work in. -C may stand before or after the command's name.
func directory(c *cli.Context) (string, error) {
	dir := "."
	for _, level := range c.Lineage() {
		if given := level.String("C"); given != "" {
			dir = given
			break
		}
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", usageError(c, "-C %q: not a directory", dir)
	}
	return filepath.Abs(dir)
}

func jsonFlag() cli.Flag { return &cli.BoolFlag{Name: "json", Usage: "print JSON"} }

func policyFlag() cli.Flag {
	return &cli.StringFlag{Name: "policy", Usage: "judge by `FILE` alone, in place of every other source", TakesFile: true}
}

var (
	actors     = []string{string(enforce.Agent), string(enforce.Person), string(enforce.CI)}
	lineShells = []string{"bash", "zsh", "powershell", "pwsh", "cmd"}
)

func actorFlag() cli.Flag { return choiceFlag("as", "judge for `ACTOR`", "agent", actors) }

func shellFlag() cli.Flag {
	return choiceFlag("shell", "read the command as `SHELL` does", "that of $SHELL", lineShells)
}

func choiceFlag(name, usage, byDefault string, choices []string) cli.Flag {
	list := strings.Join(choices, ", ")
	return &cli.StringFlag{Name: name, Usage: usage + ": " + list, DefaultText: byDefault, Action: func(c *cli.Context, given string) error {
		if !slices.Contains(choices, given) {
			return usageError(c, "--%s %q: name one of %s", name, given, list)
		}
		return nil
	}}
}

// newGuard returns the Guard that the flags ask for.
func newGuard(c *cli.Context) (*enforce.Guard, error) {
	dir, err := directory(c)
	if err != nil {
		return nil, err
	}
	options := enforce.Options{Dir: dir, Env: os.Environ(), Actor: enforce.Actor(c.String("as")), Shell: c.String("shell")}
	if file := c.String("policy"); file != "" {
		if _, err := os.Stat(file); err != nil {
			return nil, usageError(c, "--policy: %v", err)
		}
		if options.PolicyFile, err = filepath.Abs(file); err != nil {
			return nil, err
		}
	}
	return enforce.New(options), nil
}
