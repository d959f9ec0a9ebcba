package main

import (
	"github.com/urfave/cli/v2"

	"github.com/branch-guard/branch-guard/hooks"
)

func approveCommand() *cli.Command {
	return &cli.Command{
		Name:  "approve",
		Usage: "say yes to an ask that an agent's host could not show",
		Description: `Lists what Codex or Gemini CLI is waiting for, and grants one of those, for one call.
Needs a terminal, and is logged. An agent cannot run it.

Examples:
   branch-guard approve     # then tell the agent to try again`,
		Action: func(c *cli.Context) error {
			if c.Args().Present() {
				return usageError(c, "approve takes no arguments")
			}
			process, err := thisProcess(c)
			if err != nil {
				return err
			}
			return hooks.Approve(process)
		},
	}
}
