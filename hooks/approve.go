package hooks

import (
	"errors"
	"fmt"
	"time"
)

// Approve lists the asks that agents' hosts could not show, and has a person at a terminal grant one, newest first.
func Approve(p Process) error {
	if environment(p.Env).startedByAgent() {
		return errors.New("an agent cannot approve; ask the user to run this in a terminal of their own")
	}
	tty := openTerminal(p.Stderr)
	if tty == nil {
		return errors.New("approve needs a person at a terminal")
	}
	defer tty.close()
	guard := p.guard()
	asks := guard.Waiting()
	if len(asks) == 0 {
		fmt.Fprintln(p.Stdout, "Nothing is waiting for approval.")
		return nil
	}
	for i, ask := range asks {
		fmt.Fprintf(tty.out, "%d. From %s, %s ago: %s\n\n", i+1, ask.Front, time.Since(ask.Since).Round(time.Second), ask.Message)
	}
	for i, ask := range asks {
		approved, answered := tty.ask(fmt.Sprintf("Let %s do number %d, once?", ask.Front, i+1))
		if !answered {
			break
		}
		if err := guard.Resolve(ask, approved); err != nil {
			return err
		}
		if approved {
			fmt.Fprintln(p.Stdout, "Approved for one call, within 15 minutes. Tell the agent to try again.")
			return nil
		}
	}
	return errors.New("nothing was approved")
}
