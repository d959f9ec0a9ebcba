package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/branch-guard/branch-guard/hooks"
	"github.com/branch-guard/branch-guard/installer"
)

func hookCommand() *cli.Command {
	return &cli.Command{
		Name:      "hook",
		Usage:     "judge what git is doing; the installed hooks run this",
		ArgsUsage: "EVENT [ARGUMENT...]",
		Description: `Examples:
   branch-guard hook pre-commit
   branch-guard hook pre-rebase origin/main topic`,
		Hidden: true,
		Action: func(c *cli.Context) error {
			if !c.Args().Present() {
				return usageError(c, "name a git hook")
			}
			process, err := thisProcess(c)
			if err != nil {
				return err
			}
			err = hooks.Run(process, c.Args().First(), c.Args().Tail())
			if errors.Is(err, hooks.ErrRefused) {
				return cli.Exit("", exitDenied)
			}
			if event := c.Args().First(); err == nil && (event == "pre-commit" || event == "pre-push") {
				fmt.Fprint(process.Stderr, installer.Unwired(c.Context, installer.Options{Dir: process.Dir, Env: process.Env, Global: process.Global}))
			}
			return err
		},
	}
}

func thisProcess(c *cli.Context) (hooks.Process, error) {
	dir, err := directory(c)
	return hooks.Process{Dir: dir, Env: os.Environ(), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}, err
}
