package enforce

import (
	"cmp"
	"slices"

	"github.com/branch-guard/branch-guard/enforce/internal/disk"
	"github.com/branch-guard/branch-guard/enforce/internal/gitop"
	"github.com/branch-guard/branch-guard/enforce/internal/proc"
	"github.com/branch-guard/branch-guard/enforce/internal/shell"
)

// Command judges a shell command line. It runs nothing.
func (g *Guard) Command(line string) Verdict {
	spent := 0
	judge := func(switches gitop.Switches) (verdict Verdict, trusted bool) {
		predictor := g.predictor(switches)
		options := g.walkOptions(g.workdir(), predictor)
		options.Spent = spent
		trace := shell.Walk(line, options)
		spent += trace.Spent
		// A walk that passed a limit is not worth repeating.
		return g.verdict(slices.Concat(predictor.Calls, g.unguarding(trace.Writes)), trace.Limit), predictor.Trusted && trace.Limit == ""
	}
	verdict, trusted := judge(gitop.Trust)
	// Only git can tell whether uncommitted changes obstruct a switch, so it is asked only when that matters.
	if trusted && verdict.Effect != Deny {
		if doubted, _ := judge(gitop.Doubt); doubted.Effect > verdict.Effect {
			verdict, _ = judge(gitop.Verify)
		}
	}
	return verdict
}

// Edit judges a tool's writes to paths, which may be relative to Dir or start with ~.
func (g *Guard) Edit(paths ...string) Verdict {
	writes := make([]proc.Write, len(paths))
	for i, path := range paths {
		writes[i].Path = disk.Abs(g.options.Dir, disk.ExpandHome(path, g.home))
	}
	return g.verdict(g.unguarding(writes), "")
}

// Git returns what one git invocation would do to the repository as it is now. argv starts with "git".
// What git would start in turn, such as the commands of rebase --exec, is left out.
func (g *Guard) Git(argv []string) []Operation {
	predictor := g.predictor(gitop.Trust)
	shell.Run(argv, g.walkOptions(g.options.Dir, predictor))
	var operations []Operation
	if len(predictor.Calls) > 0 {
		for _, op := range predictor.Calls[0].Alternatives[0] {
			operations = append(operations, public(op))
		}
	}
	return operations
}

// trace lists all that a line might run, including what it is predicted to skip.
func (g *Guard) trace(line string) *shell.Trace {
	options := g.walkOptions(g.workdir(), g.predictor(gitop.Trust))
	options.Survey = true
	return shell.Walk(line, options)
}

func (g *Guard) workdir() string {
	return disk.Abs(g.options.Dir, disk.ExpandHome(g.options.Workdir, g.home))
}

func (g *Guard) predictor(switches gitop.Switches) *gitop.Predictor {
	return &gitop.Predictor{Repos: g.repos, Dir: g.options.Dir, Getenv: g.getenv, Switches: switches}
}

func (g *Guard) walkOptions(dir string, predictor *gitop.Predictor) shell.Options {
	return shell.Options{
		Dir: dir, Env: g.options.Env, Shell: cmp.Or(g.options.Shell, g.getenv("SHELL")), Program: predictor.Program, Paths: g.repos.Resolver,
	}
}
