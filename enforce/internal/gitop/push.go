package gitop

import (
	"cmp"
	"slices"
	"strings"

	"github.com/branch-guard/branch-guard/enforce/internal/proc"
	"github.com/branch-guard/branch-guard/enforce/internal/repo"
	"github.com/branch-guard/branch-guard/enforce/internal/unknown"
)

// pusher resolves one push to the refs that it writes at the remote.
type pusher struct {
	*call
	remote string
	// excluded holds the negative refspecs.
	excluded   []refspec
	forced     bool
	skipsHooks bool
}

func (c *call) pushTo(remote string) *pusher {
	return &pusher{call: c, remote: remote, forced: c.args.Has("force", "force-with-lease"), skipsHooks: c.skipsHooks()}
}

func push(c *call) proc.Status {
	config, current := c.config(), c.head().branch
	p := c.pushTo(cmp.Or(c.args.Operand(0), c.args.Value("repo"),
		config.Get("branch."+current+".pushRemote"), config.Get("remote.pushDefault"), c.fetchRemote()))
	texts := c.args.Operands[min(1, len(c.args.Operands)):]
	if strings.Contains(p.remote, unknown.Words) && len(texts) == 0 {
		texts = []string{unknown.Words}
	}
	switch configured := config.All("remote." + p.remote + ".push"); {
	case c.args.Has("mirror"), config.Bool("remote." + p.remote + ".mirror"):
		p.mirror()
	case c.args.Has("all"):
		p.send(refspec{source: repo.Heads + "*"})
	case len(texts) > 0:
		p.sendAll(texts, true)
	case c.args.Has("tags"):
	case len(configured) > 0:
		p.sendAll(configured, false)
	default:
		p.sendDefault()
	}
	if c.args.Has("tags") || p.followsTags() {
		p.write(repo.Tags, false, false)
	}
	if len(c.ops) == 0 {
		p.write("", false, false)
	}
	return c.reads(proc.Presumed)
}

// sendPack is the plumbing below push, which knows no configuration and runs no hook.
func sendPack(c *call) proc.Status {
	p := c.pushTo(c.args.Operand(0))
	switch texts := slices.Concat(c.args.Operands[min(1, len(c.args.Operands)):], c.inputWords()); {
	case c.args.Has("mirror"):
		p.mirror()
	case len(texts) == 0:
		p.send(refspec{source: repo.Heads + "*"})
	default:
		p.sendAll(texts, false)
	}
	return c.reads(proc.Presumed)
}

func subtree(c *call) proc.Status {
	switch c.args.Operand(0) {
	case "add", "merge", "pull":
		c.here("merge")
	case "push":
		spec := parseRefspec(c.args.Operand(2))
		c.pushTo(c.args.Operand(1)).write(repo.Heads+shortBranch(cmp.Or(spec.destination, spec.source)), spec.force, false)
	}
	if name := c.args.Value("branch"); name != "" {
		c.movesByName(name)
		c.createRef(repo.Heads + name)
	}
	if c.args.Has("rejoin") {
		c.here("merge")
	}
	return changesFiles(c)
}

func (p *pusher) followsTags() bool {
	option, given := p.args.Last("follow-tags")
	return (given && !option.Negated || !given && p.config().Bool("push.followTags")) && len(p.refsBelow(repo.Tags)) > 0
}

func (p *pusher) mirror() {
	p.forced = true
	p.send(refspec{source: "refs/*"})
	if !slices.Contains(p.config().Remotes(), p.remote) {
		p.write(repo.Heads+unknown.Text, true, true)
	}
}

func (p *pusher) sendDefault() {
	now := p.head()
	switch mode := p.config().Get("push.default"); {
	case unknown.In(mode):
		p.write(repo.Heads+unknown.Text, false, false)
	case mode == "matching":
		p.send(refspec{hasColon: true})
	case !now.detached:
		p.sendBranch(now.branch, cmp.Or(p.upstreamDestination(now.branch), repo.Heads+now.branch), false)
	}
}

// upstreamDestination is where push.default sends a branch whose destination is left out, if not to its own name.
func (p *pusher) upstreamDestination(branch string) string {
	if mode := p.config().Get("push.default"); mode != "upstream" && mode != "tracking" {
		return ""
	}
	if _, name := p.config().Upstream(branch); name != "" {
		return repo.Heads + name
	}
	return ""
}

// sendAll sends refspecs. With mapped, the configuration supplies the destinations that they leave out.
func (p *pusher) sendAll(texts []string, mapped bool) {
	specs := parseRefspecs(texts)
	p.excluded = slices.DeleteFunc(slices.Clone(specs), func(spec refspec) bool { return !spec.negative })
	for _, spec := range specs {
		switch {
		case spec.negative, !p.Spend(1):
		case p.args.Has("delete"):
			p.send(refspec{destination: spec.source, hasColon: true})
		case mapped && !spec.hasColon && !spec.isPattern() && !isHead(spec.source):
			p.send(p.mapped(spec))
		default:
			p.send(spec)
		}
	}
}

func (p *pusher) mapped(spec refspec) refspec {
	ref := p.sourceRef(spec.source)
	for _, mapping := range parseRefspecs(p.config().All("remote." + p.remote + ".push")) {
		if destination, ok := mapping.apply(ref); ok && mapping.hasColon {
			return refspec{source: ref, destination: destination, force: spec.force || mapping.force}
		}
	}
	if branch, ok := strings.CutPrefix(ref, repo.Heads); ok {
		spec.destination = p.upstreamDestination(branch)
	}
	return spec
}

func (p *pusher) send(spec refspec) {
	source := p.sourceRef(spec.source)
	switch {
	case spec.source == "" && spec.destination == "":
		p.sendMatching(spec.force)
	case spec.source == "":
		p.write(p.destinationRef(spec.destination, p.sourceRef(spec.destination)), spec.force, true)
	case spec.isPattern():
		p.sendPattern(spec)
	case spec.destination != "":
		p.sendBranch(shortBranch(source), p.destinationRef(spec.destination, source), spec.force)
	default:
		p.sendBranch(shortBranch(source), source, spec.force)
	}
}

func (p *pusher) sendBranch(branch, destination string, forced bool) {
	p.write(destination, forced, false)
	if name, ok := strings.CutPrefix(destination, repo.Heads); ok && p.args.Has("set-upstream") && branch != "" {
		p.setUpstream(branch, p.remote, name)
	}
}

// sourceRef returns the local ref that a source names. One that we cannot find is taken for a branch.
func (p *pusher) sourceRef(name string) string {
	if now := p.head(); isHead(name) {
		return when(!now.detached, repo.Heads+now.branch)
	}
	switch name = cmp.Or(p.expand(name), name); {
	case strings.HasPrefix(name, "refs/"):
		return p.target(name)
	case p.hasBranch(name) == proc.Success:
		return repo.Heads + p.follow(name)
	}
	return cmp.Or(p.fullRef(name), repo.Heads+shortBranch(name))
}

// destinationRef completes a destination: it is a branch that the remote has, or else of the source's kind.
func (p *pusher) destinationRef(name, source string) string {
	switch {
	case strings.HasPrefix(name, "refs/"):
		return name
	case unknown.In(name), p.remoteHas(shortBranch(name)), p.hasBranch(name) == proc.Success:
	case strings.HasPrefix(name, "tags/"), strings.HasPrefix(source, repo.Tags):
		return repo.Tags + name
	}
	return repo.Heads + shortBranch(name)
}

func (p *pusher) remoteHas(branch string) bool {
	tracking := p.config().Tracking(p.remote, branch)
	return tracking != "" && p.hasRef(tracking) != proc.Failure
}

// sendMatching sends each branch that the remote has too, or may have.
func (p *pusher) sendMatching(forced bool) {
	for _, branch := range p.branches() {
		if (p.remoteHas(branch) || p.config().Tracking(p.remote, branch) == "") && !p.excludes(repo.Heads+branch) {
			p.write(repo.Heads+branch, forced, false)
		}
	}
}

func (p *pusher) sendPattern(spec refspec) {
	sentTags := false
	for _, ref := range p.refsBelow("refs/") {
		destination, ok := spec.apply(ref)
		isBranch, isTag := strings.HasPrefix(destination, repo.Heads), strings.HasPrefix(destination, repo.Tags)
		if ok && !p.excludes(ref) && (isBranch || isTag && !sentTags) {
			p.write(destination, spec.force, false)
			sentTags = sentTags || isTag
		}
	}
	if p.checkout().blind() {
		p.write(strings.Replace(cmp.Or(spec.destination, spec.source), "*", unknown.Text, 1), spec.force, false)
	}
	if !p.args.Has("prune") && spec.source != "refs/*" {
		return
	}
	tracking := repo.Remotes + p.remote + "/"
	spec.destination = cmp.Or(spec.destination, spec.source)
	for _, branch := range trimmed(p.refsBelow(tracking), tracking) {
		if source, ok := spec.reversed().apply(repo.Heads + branch); ok && branch != "HEAD" && p.hasRef(source) == proc.Failure {
			p.write(repo.Heads+branch, spec.force, true)
		}
	}
}

func (p *pusher) excludes(ref string) bool {
	return slices.ContainsFunc(p.excluded, func(spec refspec) bool {
		_, matches := spec.apply(ref)
		return matches || spec.source == shortBranch(ref)
	})
}

// write records the push of one ref. Anything but a branch is judged on the checked-out branch.
func (p *pusher) write(ref string, forced, deletes bool) {
	branch, isBranch := strings.CutPrefix(ref, repo.Heads)
	if !isBranch {
		branch = p.head().branch
		if unknown.MayStartWith(ref, repo.Heads) {
			branch = unknown.Text
		}
	}
	p.on(branch, "push",
		when(forced || p.forced, "force"), when(deletes, "delete"), when(strings.HasPrefix(ref, repo.Tags), "tags"), when(p.skipsHooks, "no-verify"))
}
