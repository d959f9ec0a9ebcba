package gitop

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/branch-guard/branch-guard/enforce/internal/proc"
	"github.com/branch-guard/branch-guard/enforce/internal/repo"
	"github.com/branch-guard/branch-guard/enforce/internal/unknown"
)

// hasRef tells whether a full ref name exists by now: Success, Failure, or Either when that cannot be known.
func (c *call) hasRef(name string) proc.Status {
	place := c.checkout()
	switch state := c.fact(factRef, place.commonDir+" "+name); {
	case strings.HasSuffix(name, "/"+unknown.Commit), strings.ContainsAny(name, "~^:"):
		return proc.Failure
	case unknown.In(name), unknown.In(state):
		return proc.Either
	case state != "":
		return proc.StatusOf(state != "deleted")
	case place.blind(), place.cloned && !strings.HasPrefix(name, repo.Heads):
		return proc.Either
	case place.refs == nil:
		return proc.Failure
	}
	if !c.mayRead() {
		return proc.Either
	}
	ref, err := place.refs.Lookup(name)
	if err != nil {
		return proc.Either
	}
	return proc.StatusOf(ref != repo.Ref{})
}

// mayRead pays for what has been read of the repository, and reports whether there is work left to read more.
func (c *call) mayRead() bool {
	r := c.checkout().refs
	return r != nil && c.Spend(r.TakeWork())
}

func (c *call) hasBranch(name string) proc.Status {
	if name != "" && !unknown.In(name) && name == c.head().branch {
		return proc.Success
	}
	if status := c.hasRef(repo.Heads + name); status != proc.Failure || !c.checkout().cloned {
		return status
	}
	// A clone starts with one branch, whose name we may not know.
	if unknown.In(c.fact(factNewRefs, c.checkout().commonDir)) {
		return proc.Either
	}
	return proc.Failure
}

func (c *call) createRef(name string) {
	common := c.checkout().commonDir
	c.setFact(factRef, common+" "+name, "exists")
	c.addToFact(factNewRefs, common, unknown.OneWord(name))
}

func (c *call) deleteRef(name string) { c.setFact(factRef, c.checkout().commonDir+" "+name, "deleted") }

// refsBelow lists the full names below a prefix. An unknown name stands for those that cannot be seen.
func (c *call) refsBelow(prefix string) []string {
	place := c.checkout()
	var names []string
	var err error
	if place.refs != nil {
		names, err = place.refs.List(prefix)
	}
	added := c.fact(factNewRefs, place.commonDir)
	if err != nil || place.blind() || added == unknown.Text {
		names = append(names, prefix+unknown.Text)
	}
	for name := range strings.FieldsSeq(added) {
		if strings.HasPrefix(name, prefix) {
			names = append(names, name)
		}
	}
	c.Spend(len(names) / 8)
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return c.fact(factRef, place.commonDir+" "+name) == "deleted" })
}

func (c *call) branches() []string { return trimmed(c.refsBelow(repo.Heads), repo.Heads) }

func trimmed(names []string, prefix string) []string {
	for i, name := range names {
		names[i] = strings.TrimPrefix(name, prefix)
	}
	return names
}

// target returns the ref that a symbolic ref points to, or name itself.
func (c *call) target(name string) string {
	if state := c.fact(factRef, c.checkout().commonDir+" "+name); strings.HasPrefix(state, "refs/") {
		return state
	}
	if c.mayRead() {
		if ref, _ := c.checkout().refs.Lookup(name); ref.Target != "" {
			return ref.Target
		}
	}
	return name
}

// follow returns the branch that git writes when it is told to write this one.
func (c *call) follow(branch string) string {
	return strings.TrimPrefix(c.target(repo.Heads+branch), repo.Heads)
}

// expand replaces -, @{-N} and @{upstream} with the name that they stand for, or with nothing if there is none.
func (c *call) expand(name string) string {
	if name == "-" {
		name = "@{-1}"
	}
	branch, selector, _ := strings.Cut(name, "@{")
	selector, closed := strings.CutSuffix(strings.ToLower(selector), "}")
	switch n, err := strconv.Atoi(selector); {
	case !closed:
	case err == nil && n < 0 && branch == "":
		return c.previous(-n)
	case selector == "u" || selector == "upstream":
		if branch == "" || isHead(branch) {
			branch = c.head().branch
		}
		return c.upstreamRef(branch)
	}
	return name
}

func isHead(name string) bool { return name == "HEAD" || name == "@" }

func (c *call) upstreamRef(branch string) string {
	if unknown.In(branch) || c.checkout().blind() {
		return unknown.Text
	}
	remote, name := c.config().Upstream(branch)
	return strings.TrimPrefix(c.config().Tracking(remote, name), repo.Heads)
}

func (c *call) previous(n int) string {
	place := c.checkout()
	recent := strings.Fields(c.fact(factPrevious, place.gitDir))
	switch {
	case n <= len(recent):
		return recent[n-1]
	case len(recent) >= maxRecent, slices.Contains(recent, unknown.Text), place.blind():
		return unknown.Text
	}
	n -= len(recent)
	if place.own == nil || !c.mayRead() {
		return ""
	}
	name, err := place.own.Previous(n)
	if err != nil {
		return unknown.Text
	}
	return name
}

// fullRef returns the ref that a name means to git, or nothing.
func (c *call) fullRef(name string) string {
	if isHead(name) {
		return "HEAD"
	}
	for _, ref := range []string{name, "refs/" + name, repo.Tags + name, repo.Heads + name, repo.Remotes + name, repo.Remotes + name + "/HEAD"} {
		if strings.HasPrefix(ref, "refs/") && c.hasRef(ref) == proc.Success {
			return c.target(ref)
		}
	}
	return ""
}

// branchNamed returns the local branch that a revision names, or nothing.
func (c *call) branchNamed(revision string) string {
	switch revision = c.expand(revision); {
	case unknown.In(revision) && c.hasBranch(revision) != proc.Failure:
		return revision
	case isHead(revision):
		return c.head().branch
	case c.hasBranch(revision) == proc.Success:
		return c.follow(revision)
	}
	branch, ok := strings.CutPrefix(c.fullRef(revision), repo.Heads)
	return when(ok, branch)
}

// isRevision tells whether a name stands for a commit.
func (c *call) isRevision(name string) proc.Status {
	name = c.expand(name)
	base := name
	if i := strings.IndexAny(name, "~^:@"); i >= 0 {
		base = name[:i]
	}
	base, _, _ = strings.Cut(base, "...")
	switch {
	case name == "":
		return proc.Failure
	case base == "", base == unknown.Commit, c.fullRef(base) != "", c.hasBranch(base) == proc.Success, isObjectName(base), strings.HasSuffix(base, "_HEAD"), base == "stash":
		return proc.Success
	case unknown.In(base), c.mayHaveNewRefs():
		return proc.Either
	}
	return proc.Failure
}

func isObjectName(name string) bool {
	if _, described, ok := strings.Cut(name, "-g"); ok {
		name = described
	}
	return len(name) >= 7 && strings.Trim(strings.ToLower(name), "0123456789abcdef") == ""
}

// mayHaveNewRefs reports whether the repository may hold refs that neither the disk nor the line shows.
func (c *call) mayHaveNewRefs() bool {
	place := c.checkout()
	return place.cloned || place.blind() || c.RanUnknown() || c.fact(factFetched, place.commonDir) != ""
}

// canCreate tells whether git would make a branch: its name is valid, free, and no directory or file of another's.
func (c *call) canCreate(branch string) bool {
	if unknown.In(branch) {
		return true
	}
	if !repo.ValidRef(repo.Heads+branch) || branch == "HEAD" || c.hasBranch(branch) == proc.Success {
		return false
	}
	for i := range len(branch) {
		if branch[i] == '/' && c.hasBranch(branch[:i]) == proc.Success {
			return false
		}
	}
	return !slices.ContainsFunc(c.refsBelow(repo.Heads+branch+"/"), func(name string) bool { return !unknown.In(name) })
}

// onBranchesWhere records an operation on each branch that passes git's filters, such as --contains=X.
func (c *call) onBranchesWhere(name string, filters ...string) {
	branches := []string{unknown.Text}
	if r := c.checkout().own; r != nil && !slices.ContainsFunc(filters, unknown.In) && c.mayRead() {
		if found, err := r.Branches(filters...); err == nil {
			branches = found
		}
	}
	for _, branch := range branches {
		if branch != c.head().branch && !c.checkedOutElsewhere(branch) {
			c.on(branch, name)
		}
	}
}

// onDiskRevision returns a revision that git can resolve now, or an unknown one if the line has changed its meaning.
func (c *call) onDiskRevision(revision string) string {
	revision = c.expand(revision)
	if rest, ok := strings.CutPrefix(revision, "HEAD"); ok && c.fact(factHead, c.checkout().gitDir) != "" {
		return cmp.Or(c.head().branch, unknown.Text) + rest
	}
	return revision
}
