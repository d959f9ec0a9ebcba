package main

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/branch-guard/branch-guard/opencodeplugin"
)

func serveCommand() *cli.Command {
	return &cli.Command{
		Name:  "serve",
		Usage: "answer the OpenCode plugin on standard input and output",
		Description: `The plugin starts this itself, and ends it by closing its input.

Examples:
   echo '{"id":1,"method":"hello","params":{"protocol":1}}' | branch-guard serve`,
		Action: func(c *cli.Context) error {
			if c.Args().Present() {
				return usageError(c, "serve takes no arguments")
			}
			// Dying of a signal would leave approvals standing.
			ctx, stop := signal.NotifyContext(c.Context, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
			defer stop()
			return opencodeplugin.Serve(ctx, os.Stdin, os.Stdout, os.Environ())
		},
	}
}
