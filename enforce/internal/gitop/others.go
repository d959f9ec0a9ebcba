package gitop

import (
	"cmp"

	"github.com/branch-guard/branch-guard/enforce/internal/getopt"
	"github.com/branch-guard/branch-guard/enforce/internal/proc"
	"github.com/branch-guard/branch-guard/enforce/internal/unknown"
)

// This file has the programs besides git that matter to a policy.

const ghOptions getopt.Spec = "R|repo= b|branch= t|subject= body= F|body-file= A|author-email= match-head-commit= disable-auto h|help detach"

// gh is GitHub's command line. The branch that a pull request merges into is known only to the server.
func (c *call) gh(args []string) proc.Status {
	c.args = ghOptions.Parse(args)
	switch action := c.args.Operand(0) + " " + c.args.Operand(1); {
	case c.args.Has("help", "disable-auto"):
	case action == "pr merge":
		c.on(unknown.Text, "merge")
	case action == "pr checkout", action == "pr co", c.args.Operand(0) == "co":
		c.MayEnd(proc.Failure)
		c.setHead(head{branch: when(!c.args.Has("detach"), cmp.Or(c.args.Value("branch"), unknown.Text)), detached: c.args.Has("detach")})
		return changesFiles(c)
	}
	c.Touch()
	return c.reads(proc.Either)
}
