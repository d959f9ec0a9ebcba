package gitop

import (
	"slices"
	"strings"

	"github.com/branch-guard/branch-guard/enforce/internal/getopt"
	"github.com/branch-guard/branch-guard/enforce/internal/policy"
	"github.com/branch-guard/branch-guard/enforce/internal/proc"
	"github.com/branch-guard/branch-guard/enforce/internal/unknown"
)

const guardOptions getopt.Spec = "C= for= only= policy= remote= kind= h|help dry-run global"

// branchGuard is our own command line.
func (c *call) branchGuard(args []string) proc.Status {
	c.args = guardOptions.Parse(oneDashAsTwo(args))
	if dir := c.args.Value("C"); dir != "" {
		c.SetDir(c.Real(dir))
	}
	if action := c.unguardingAction(); action != "" && !c.switchedOn("help") && !c.switchedOn("dry-run") {
		c.on(c.head().branch, policy.Unguard).Target = "branch-guard " + action
	}
	if c.args.Operand(0) == "override" && c.args.Dashes >= 0 {
		c.handOver()
		return c.Exec(c.args.Operands[c.args.Dashes:]...)
	}
	return c.reads(proc.Either)
}

// Unguards reports another program that takes away a part of the guard.
func (pr *Predictor) Unguards(p proc.Process, target string) proc.Status {
	c := &call{Process: p, predictor: pr}
	c.on(c.head().branch, policy.Unguard).Target = target
	c.report()
	return proc.Either
}

// unguardingAction returns the subcommand if it may loosen the guard, or gives what only a person should.
func (c *call) unguardingAction() string {
	action := c.args.Operand(0)
	for _, name := range []string{"uninstall", "override", "unprotect", "approve"} {
		if unknown.MayEqual(action, name) {
			return action
		}
	}
	switch {
	case unknown.MayEqual(action, "forge") && unknown.MayEqual(c.args.Operand(1), "apply"):
		// It only tightens, but for everyone, and like any change of a forge's protection.
		return "forge apply"
	case action == "protect" && !c.predictor.HasPolicy(c.checkout().policy, c.args.Has("global")):
		// It would write the starter, where everything was denied. Otherwise it never loosens.
		return action
	}
	return ""
}

// switchedOn reports a flag that is given with no value, since --help=false is none.
func (c *call) switchedOn(flag string) bool {
	return c.args.Has(flag) && (c.args.Value(flag) == "" || c.args.Value(flag) == "true")
}

// oneDashAsTwo respells Go's flags for getopt, which would find -h in -only=hooks.
func oneDashAsTwo(args []string) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		if arg == "--" {
			break
		}
		if name, _, _ := strings.Cut(arg, "="); len(name) > 2 && arg[0] == '-' && arg[1] != '-' {
			args[i] = "-" + arg
		}
	}
	return args
}
