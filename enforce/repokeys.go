package enforce

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/branch-guard/branch-guard/enforce/internal/config"
	"github.com/branch-guard/branch-guard/enforce/internal/disk"
	"github.com/branch-guard/branch-guard/enforce/internal/policy"
	"github.com/branch-guard/branch-guard/enforce/internal/repo"
)

// located returns p with the keys of repos as real paths. Links can change, so this is done for each Guard.
func (g *Guard) located(p *policy.Policy) *policy.Policy {
	if len(p.Repos.All) == 0 {
		return p
	}
	if known, ok := g.policies[p]; ok {
		return known
	}
	located := &policy.Policy{Default: p.Default, Branches: p.Branches}
	for _, rule := range p.Repos.All {
		located.Repos.Add(g.realKey(rule.Key), rule.Rule)
	}
	g.policies[p] = located
	return located
}

func (g *Guard) realKey(key string) string {
	key = filepath.Clean(disk.ExpandHome(key, g.home))
	if !filepath.IsAbs(key) {
		return filepath.ToSlash(key)
	}
	literal := key
	for policy.IsGlob(literal) {
		literal = filepath.Dir(literal)
	}
	return filepath.ToSlash(filepath.Join(g.repos.Real(literal), key[len(literal):]))
}

// directories returns the paths that a repos key may match for the checkout at root.
func (g *Guard) directories(root string) []string {
	if start := g.repos.Real(g.options.Dir); disk.Within(start, root) {
		return []string{filepath.ToSlash(start), filepath.ToSlash(root)}
	}
	return []string{filepath.ToSlash(root)}
}

// deadRules describes the rules of a source that nothing can match.
func (g *Guard) deadRules(source config.Source) []string {
	if source.Policy == nil {
		return nil
	}
	var warnings []string
	warn := func(rule policy.KeyedRule, why string) {
		warnings = append(warnings, Printable(fmt.Sprintf("%s can never match: %s", rule.Name, why)))
	}
	for _, rule := range source.Policy.Branches.All {
		switch {
		case !repo.ValidRef(repo.Heads + strings.ReplaceAll(rule.Key, "*", "x")):
			warn(rule, "git allows no such branch name, and only * and ** are patterns")
		case strings.HasPrefix(rule.Key, "origin/"), strings.HasPrefix(rule.Key, "refs/"):
			warn(rule, "keys are plain branch names, for pushes too")
		}
	}
	for _, rule := range source.Policy.Repos.All {
		switch key := g.realKey(rule.Key); {
		case !filepath.IsAbs(key) && !strings.HasPrefix(key, "**"):
			warn(rule, "the path must be absolute, or start with ~ or **")
		case source.User && !policy.IsGlob(key) && !disk.IsDir(key):
			// A project's file may well name a directory on a colleague's machine.
			warn(rule, "there is no such directory")
		}
	}
	return warnings
}
