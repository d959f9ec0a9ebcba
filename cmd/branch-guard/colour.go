package main

import (
	"os"

	"golang.org/x/term"

	"github.com/branch-guard/branch-guard/enforce"
)

var effectColours = map[enforce.Effect]string{enforce.Allow: "32", enforce.Ask: "33", enforce.Deny: "31"}

// coloured returns text in the effect's colour when standard output is a terminal.
func coloured(effect enforce.Effect, text string) string {
	if os.Getenv("NO_COLOR") != "" || os.Getenv("TERM") == "dumb" || !term.IsTerminal(int(os.Stdout.Fd())) {
		return text
	}
	return "\x1b[" + effectColours[effect] + "m" + text + "\x1b[0m"
}
