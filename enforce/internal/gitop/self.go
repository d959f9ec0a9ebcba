package gitop

import (
	"github.com/branch-guard/branch-guard/enforce/internal/getopt"
	"github.com/branch-guard/branch-guard/enforce/internal/policy"
	"github.com/branch-guard/branch-guard/enforce/internal/proc"
	"github.com/branch-guard/branch-guard/enforce/internal/unknown"
)

const guardOptions getopt.Spec = "C= for= only= policy= h|help dry-run"

// branchGuard is our own command line.
func (c *call) branchGuard(args []string) proc.Status {
	c.args = guardOptions.Parse(args)
	if dir := c.args.Value("C"); dir != "" {
		c.SetDir(c.Real(dir))
	}
	action := c.args.Operand(0)
	if (unknown.MayEqual(action, "uninstall") || action == "override") && !c.args.Has("help", "dry-run") {
		c.on(c.head().branch, policy.Unguard).Target = "branch-guard " + action
	}
	if action == "override" && c.args.Dashes >= 0 {
		c.handOver()
		return c.Exec(c.args.Operands[c.args.Dashes:]...)
	}
	return c.reads(proc.Either)
}
