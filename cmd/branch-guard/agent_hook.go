package main

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/branch-guard/branch-guard/hooks"
	"github.com/branch-guard/branch-guard/hooks/agent"
)

func agentHookCommand() *cli.Command {
	hosts := strings.Join(agent.Hosts(), ", ")
	return &cli.Command{
		Name:      "agent-hook",
		Usage:     "judge an agent's call; the entries that install-hooks gives its host run this",
		ArgsUsage: "HOST",
		Description: `Reads the host's event on standard input and prints its reply. HOST is one of ` + hosts + `.

Examples:
   echo '{"tool_name": "Bash", "tool_input": {"command": "git push"}}' | branch-guard agent-hook claude`,
		Action: func(c *cli.Context) error {
			if c.NArg() != 1 || !slices.Contains(agent.Hosts(), c.Args().First()) {
				return usageError(c, "name one host of %s", hosts)
			}
			dir, err := directory(c)
			if err != nil {
				return err
			}
			return agentHook(c.Args().First(), dir)
		},
	}
}

func agentHook(host, dir string) error {
	hook := agent.Hook{Host: host, Dir: dir, Env: os.Environ(), Stdin: os.Stdin, Stdout: os.Stdout, Warning: hooks.Off}
	return hook.Run(context.Background())
}
