package gitop

import (
	"cmp"
	"slices"
	"strings"

	"github.com/branch-guard/branch-guard/enforce/internal/policy"
	"github.com/branch-guard/branch-guard/enforce/internal/proc"
	"github.com/branch-guard/branch-guard/enforce/internal/repo"
	"github.com/branch-guard/branch-guard/enforce/internal/unknown"
)

func fetch(c *call) proc.Status {
	operands := c.args.Operands
	switch {
	case c.args.Has("all", "multiple"):
		c.fetchFromEach(operands)
	case len(operands) == 0:
		c.fetchFrom(c.fetchRemote(), nil)
	default:
		c.fetchFrom(operands[0], slices.Concat(operands[1:], c.inputWords()))
	}
	return c.reads(proc.Presumed)
}

// inputWords returns what --stdin adds to the operands.
func (c *call) inputWords() []string {
	if !c.args.Has("stdin") {
		return nil
	}
	return strings.Fields(c.Input())
}

func (c *call) fetchRemote() string {
	remote, _ := c.config().Upstream(c.head().branch)
	return cmp.Or(remote, c.soleRemote())
}

func (c *call) soleRemote() string {
	if remotes := c.config().Remotes(); len(remotes) == 1 {
		return remotes[0]
	}
	return "origin"
}

// fetchFromEach fetches the named remotes, or all of them.
func (c *call) fetchFromEach(remotes []string) {
	if len(remotes) == 0 {
		remotes = c.config().Remotes()
	}
	c.here(policy.Fetch)
	for _, remote := range remotes {
		c.fetchInto(remote, nil)
	}
}

func (c *call) fetchFrom(remote string, refspecs []string) {
	c.here(policy.Fetch)
	c.fetchInto(remote, refspecs)
}

// fetchInto records what a fetch does to local branches.
func (c *call) fetchInto(remote string, texts []string) {
	c.setFact(factFetched, c.checkout().commonDir, remote+" "+strings.Join(texts, " "))
	mappings := parseRefspecs(c.config().All("remote." + remote + ".fetch"))
	if _, given := c.args.Last("refmap"); given {
		mappings = parseRefspecs(c.args.Values("refmap"))
	}
	if len(texts) == 0 {
		for _, spec := range mappings {
			// A mirror exists to be overwritten by its remote.
			if own := c.checkout().own; own == nil || !own.Bare() || spec.source != spec.destination {
				c.fetchRefspec(remote, spec)
			}
		}
	}
	for _, spec := range parseRefspecs(texts) {
		c.fetchRefspec(remote, spec)
		for _, mapping := range mappings {
			if destination, ok := mapping.apply(repo.Heads + shortBranch(spec.source)); ok {
				c.fetchRefspec(remote, refspec{source: spec.source, destination: destination, force: mapping.force})
			}
		}
	}
}

func (c *call) fetchRefspec(remote string, spec refspec) {
	switch {
	case spec.isPattern():
		if !unknown.MayStartWith(unknown.Hide(spec.destination), repo.Heads) {
			return
		}
		for _, ref := range c.refsBelow(repo.Heads) {
			if source, ok := spec.reversed().apply(ref); ok {
				c.fetchBranch(remote, source, shortBranch(ref), spec.force || c.args.Has("prune"))
			}
		}
	case spec.destination == "":
	case strings.HasPrefix(spec.destination, "tags/"), strings.HasPrefix(spec.destination, "remotes/"):
	case strings.HasPrefix(spec.destination, "refs/") && !strings.HasPrefix(spec.destination, repo.Heads):
	default:
		c.fetchBranch(remote, spec.source, shortBranch(spec.destination), spec.force)
	}
}

func (c *call) fetchBranch(remote, source, branch string, forced bool) {
	own, _ := c.config().Upstream(branch)
	syncs := c.namesUpstream(branch, remote, []string{source}) || own == "" && remote == c.soleRemote() && shortBranch(source) == branch
	switch {
	case c.hasBranch(branch) == proc.Failure:
		c.createRef(repo.Heads + branch)
	case syncs && !forced && !c.args.Has("force") && !unknown.In(branch):
		c.on(branch, policy.Fetch)
	default:
		c.movesByName(branch)
	}
}
