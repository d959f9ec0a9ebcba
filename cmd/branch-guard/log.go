package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/branch-guard/branch-guard/enforce"
)

func logCommand() *cli.Command {
	return &cli.Command{
		Name:  "log",
		Usage: "list recent asks, denials and overrides",
		Description: `Shows what the hooks and the OpenCode plugin objected to, in all your repositories, oldest first.

Examples:
   branch-guard log
   branch-guard log -n 0 --json | jq 'select(.event == "override")'`,
		Flags: []cli.Flag{
			&cli.IntFlag{Name: "limit", Aliases: []string{"n"}, Value: 20, Usage: "show the last `N` entries; 0 shows all"},
			&cli.BoolFlag{Name: "json", Usage: "print one JSON object a line"},
		},
		Action: runLog,
	}
}

func runLog(c *cli.Context) error {
	if c.Args().Present() {
		return usageError(c, "unexpected argument %q", c.Args().First())
	}
	if c.Int("limit") < 0 {
		return usageError(c, "--limit must not be negative")
	}
	guard, err := newGuard(c)
	if err != nil {
		return err
	}
	entries, err := guard.Log(c.Int("limit"))
	if err != nil {
		return err
	}
	if !c.Bool("json") {
		return printLog(c.App.Writer, entries)
	}
	for _, entry := range entries {
		if err := printJSON(c.App.Writer, entry); err != nil {
			return err
		}
	}
	return nil
}

func printLog(w io.Writer, entries []enforce.LogEntry) error {
	if len(entries) == 0 {
		_, err := fmt.Fprintln(w, "Nothing has been asked, denied or overridden yet.")
		return err
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	row := func(cells ...string) {
		for i, cell := range cells {
			cells[i] = cmp.Or(enforce.Printable(cell), "-")
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	row("TIME", "FRONT", "EVENT", "OPERATION", "BRANCH", "REPOSITORY", "RULE")
	for _, entry := range entries {
		when := entry.Time.Local().Format(time.DateTime)
		for _, f := range entry.Findings {
			row(when, entry.Front, entry.Event, operationName(f.Operation), f.Branch, f.Repository, f.Rule)
		}
		if entry.Omitted > 0 {
			row(when, entry.Front, entry.Event, fmt.Sprintf("(%d more)", entry.Omitted), "", "", "")
		} else if len(entry.Findings) == 0 {
			row(when, entry.Front, entry.Event, "", "", "", "")
		}
	}
	return table.Flush()
}
