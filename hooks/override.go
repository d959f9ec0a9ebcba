package hooks

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"time"

	"github.com/branch-guard/branch-guard/enforce"
)

// Override runs argv past the hooks, once a person at a terminal has confirmed it.
// When the command fails, the error is an *exec.ExitError.
func Override(p Process, argv []string) error {
	guard := p.guard()
	if err := p.confirmOverride("Run `" + enforce.Printable(strings.Join(argv, " ")) + "` past branch-guard's hooks?"); err != nil {
		return err
	}
	secret := rand.Text()
	if err := guard.GrantOverride(secret, enforce.MaxApproval); err != nil {
		return fmt.Errorf("cannot store the override: %w", err)
	}
	// The terminal interrupts the command too; outlive it, to revoke the secret.
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)

	guard.Record(enforce.LogEntry{Front: "cli", Event: "override"})
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = p.Dir, append(slices.Clone(p.Env), enforce.ApprovalVariable+"="+secret)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = p.Stdin, p.Stdout, p.Stderr
	return errors.Join(cmd.Run(), guard.Revoke(secret))
}

// OverrideFor lets people, in any program, past the hooks of the repository at p.Dir and its
// worktrees, once a person at a terminal has confirmed it. It replaces an earlier
// period, so a period of zero ends one; that needs no confirmation.
func OverrideFor(p Process, period time.Duration) error {
	guard := p.guard()
	checkout, err := guard.Checkout()
	if err != nil {
		return err
	}
	root := enforce.Printable(checkout.Root)
	if period == 0 {
		if err := guard.Revoke(windowKey(checkout)); err != nil {
			return err
		}
		fmt.Fprintf(p.Stdout, "The hooks apply to everyone again in %s.\n", root)
		return nil
	}
	if err := p.confirmOverride(fmt.Sprintf("Let yourself past branch-guard's hooks in %s for %s?", root, period)); err != nil {
		return err
	}
	if err := errors.Join(guard.Revoke(windowKey(checkout)), guard.GrantOverride(windowKey(checkout), period)); err != nil {
		return fmt.Errorf("cannot store the override: %w", err)
	}
	guard.Record(enforce.LogEntry{Front: "cli", Event: "override"})
	fmt.Fprintf(p.Stdout, "The hooks let you pass until %s; agents are still held. To end that sooner: branch-guard override --for 0\n",
		time.Now().Add(period).Format("15:04:05"))
	return nil
}

// windowKey is the secret under which OverrideFor keeps a repository's period.
func windowKey(checkout *enforce.Checkout) string { return "repository " + checkout.CommonDir }

func (p Process) guard() *enforce.Guard {
	return enforce.New(enforce.Options{Dir: p.Dir, Env: environment(p.Env).forInvokingUser()})
}

func (p Process) confirmOverride(question string) error {
	if environment(p.Env).startedByAgent() {
		return errors.New("an agent cannot override the guard; ask the user")
	}
	tty := openTerminal(p.Stderr)
	if tty == nil {
		return errors.New("override needs a person at a terminal")
	}
	defer tty.close()
	if !tty.confirm(question) {
		return errors.New("not confirmed, so nothing was done")
	}
	return nil
}
