package gitop

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/branch-guard/branch-guard/enforce/internal/policy"
	"github.com/branch-guard/branch-guard/enforce/internal/proc"
	"github.com/branch-guard/branch-guard/enforce/internal/repo"
	"github.com/branch-guard/branch-guard/enforce/internal/unknown"
)

// The changes that a line can make to a setting.
const (
	editSet   = "set"
	editAdd   = "add"
	editUnset = "unset"
)

// Edits are kept by scope: a repository, the real path of a file, or one of these.
const (
	// userScope is the user's and the system's files.
	userScope = "user"
	// otherFiles only marks that some file has edits of its own.
	otherFiles = "files"
)

// config returns the settings that this call sees: the files, the line's edits, the environment, and -c.
func (c *call) config() repo.Config {
	if c.settings != nil {
		return c.settings
	}
	place := c.checkout()
	files, err := c.predictor.Repos.Config(place.refs, c.Getenv)
	settings := c.withChanges(files)
	for _, scope := range []string{userScope, place.commonDir} {
		settings = applyEdits(settings, c.fact(factConfig, scope))
	}
	if given := c.given(); len(given) > 0 && err == nil {
		files, err = c.predictor.Repos.Include(place.refs, c.Getenv, given)
		settings = slices.Concat(settings, c.withChanges(files))
	}
	if err != nil && place.fault == nil {
		place.fault = err
	}
	c.Spend(len(settings) / 64)
	c.settings = settings
	return settings
}

// withChanges adds what the line has written to the files that settings come from.
func (c *call) withChanges(files repo.Loaded) repo.Config {
	settings := files.Settings
	for _, path := range files.Paths {
		if text, written := c.Written(path); written && c.Spend(1+len(text)/64) {
			added, _ := repo.DecodeConfig([]byte(text))
			settings = slices.Concat(settings, added)
		}
		if c.fact(factConfig, otherFiles) != "" {
			settings = applyEdits(settings, c.fact(factConfig, c.Real(path)))
		}
	}
	return settings
}

// given returns the settings that come with the call rather than from a file.
func (c *call) given() repo.Config { return append(repo.Environment(c.Getenv), c.overrides...) }

func applyEdits(settings repo.Config, edits string) repo.Config {
	if edits == "" {
		return settings
	}
	settings = slices.Clone(settings)
	if edits == unknown.Text {
		return append(settings, repo.Setting{Key: "push.default", Value: unknown.Text})
	}
	for edit := range strings.SplitSeq(edits, "\x00\n") {
		kind, rest, _ := strings.Cut(edit, " ")
		key, value, _ := strings.Cut(rest, "\x00")
		if kind != editAdd {
			settings = slices.DeleteFunc(settings, func(s repo.Setting) bool { return s.Key == key })
		}
		if kind == editSet || kind == editAdd {
			settings = append(settings, repo.Setting{Key: key, Value: value})
		}
	}
	return settings
}

func (c *call) edit(scope, kind, key, value string) {
	c.addToFact(factConfig, scope, kind+" "+repo.Key(key)+"\x00"+value+"\x00")
	c.settings = nil
}

func (c *call) set(key, value string) { c.edit(c.checkout().commonDir, editSet, key, value) }

func (c *call) setUpstream(branch, remote, name string) {
	c.set("branch."+branch+".remote", remote)
	c.set("branch."+branch+".merge", repo.Heads+name)
}

// trackRevision makes branch follow a revision that is a remote's branch, or with local, one of our own.
func (c *call) trackRevision(branch, revision string, local bool) {
	if revision = c.expand(revision); revision == "" {
		return
	}
	full := cmp.Or(c.fullRef(revision), repo.Remotes+revision)
	for _, remote := range c.config().Remotes() {
		if name, ok := strings.CutPrefix(full, repo.Remotes+remote+"/"); ok {
			c.setUpstream(branch, remote, name)
			return
		}
	}
	if name := c.branchNamed(revision); local && name != "" {
		c.setUpstream(branch, ".", name)
	}
}

// hookSwitches are the variables with which hook tools are told to skip every hook.
var hookSwitches = []string{"HUSKY", "LEFTHOOK"}

// skipsHooks reports --no-verify, or that the line has switched the hooks off for this call.
func (c *call) skipsHooks() bool {
	inherited := repo.Environment(c.predictor.Getenv)
	return c.args.Has("no-verify") ||
		slices.ContainsFunc(c.given(), func(s repo.Setting) bool { return runsHooks(s.Key) && !slices.Contains(inherited, s) }) ||
		slices.ContainsFunc(hookSwitches, func(name string) bool {
			return repo.IsFalse(c.Getenv(name)) && c.Getenv(name) != c.predictor.Getenv(name)
		})
}

// runsHooks reports whether a key, or a section followed by a dot, has a say in whether our hooks run.
func runsHooks(key string) bool {
	rest, isHook := strings.CutPrefix(key, "hook.")
	return key == "core.hookspath" || key == "core." || isHook && (strings.Contains(rest, "branch-guard") || strings.HasSuffix(rest, ".enabled"))
}

// isOurInclude reports whether a key is the one by which the installer includes its settings.
func isOurInclude(key string) bool { return key == "includeif.gitdir:**.path" }

// configure is git config, in both its old and its new spelling.
func configure(c *call) proc.Status {
	action, operands := c.configAction()
	if len(operands) == 0 && action != "edit" {
		return c.reads(proc.Either)
	}
	scope := c.configScope()
	switch action {
	case "get":
		value, ok := c.config().Lookup(operands[0])
		if len(c.args.Options) > 1 || len(c.args.Options) == 1 && !c.args.Has("get") || c.checkout().blind() || c.RanUnknown() {
			return c.reads(proc.Either)
		}
		c.Print(when(ok, value+"\n"))
		return proc.StatusOf(ok)
	case editSet, editAdd, editUnset:
		key := repo.Key(operands[0])
		c.unguardIf(scope != "" && (runsHooks(key) || unknown.MayEqual(key, "core.hookspath") || action != editAdd && isOurInclude(key)), key)
		c.edit(cmp.Or(scope, c.Real(c.args.Value("file"))), action, key, strings.Join(operands[1:min(2, len(operands))], ""))
	case "remove-section", "rename-section":
		c.unguardIf(scope != "" && (runsHooks(repo.Key(operands[0]+".")) || isOurInclude(repo.Key(operands[0]+".path"))), operands[0])
	case "edit":
		c.unguardIf(scope != "", "git's configuration")
	default:
		return c.reads(proc.Either)
	}
	if scope == "" {
		c.setFact(factConfig, otherFiles, "yes")
		c.Changes(proc.Write{Path: c.args.Value("file")})
	}
	return proc.Presumed
}

func (c *call) configAction() (action string, operands []string) {
	operands = c.args.Operands
	flags := map[string]string{"unset-all": editUnset, "replace-all": editSet}
	if option, ok := c.args.Last("get", "get-all", "get-regexp", "get-urlmatch", "get-color", "get-colorbool", "list",
		editAdd, editUnset, "unset-all", "replace-all", "remove-section", "rename-section", "edit"); ok {
		return cmp.Or(flags[option.Name], option.Name), operands
	}
	switch first := c.args.Operand(0); {
	case first == editSet && c.args.Has("append"):
		return editAdd, operands[1:]
	case first != "" && !strings.Contains(first, ".") && !unknown.In(first):
		return first, operands[1:]
	case len(operands) > 1:
		return editSet, operands
	}
	return "get", operands
}

// configScope is where git config writes. It is empty for a file that git does not read its settings from.
func (c *call) configScope() string {
	file := c.args.Value("file")
	switch common := c.checkout().commonDir; {
	case c.args.Has("global", "system"), filepath.Base(file) == ".gitconfig":
		return userScope
	case file == "", c.Real(file) == filepath.Join(common, "config"):
		return cmp.Or(common, userScope)
	}
	return ""
}

func (c *call) unguardIf(changes bool, target string) {
	if changes {
		c.on(c.head().branch, policy.Unguard).Target = target
	}
}

// remote is git remote, which lists remotes, edits their settings, or fetches.
func remote(c *call) proc.Status {
	name := c.args.Operand(1)
	switch c.args.Operand(0) {
	case "":
		if len(c.args.Options) > 0 || c.checkout().blind() {
			return c.reads(proc.Success)
		}
		c.printLines(slices.Sorted(slices.Values(c.config().Remotes())))
		return proc.Success
	case "add":
		c.addRemote(name, c.args.Operand(2))
		if mirror, ok := c.args.Last("mirror"); ok && mirror.Value != "fetch" {
			c.set("remote."+name+".mirror", "true")
		}
		if c.args.Has("fetch") {
			c.fetchFrom(name, nil)
		}
	case "update":
		c.fetchFromEach(c.args.Operands[1:])
	}
	return c.reads(proc.Presumed)
}

func (c *call) addRemote(name, url string) {
	c.set("remote."+name+".url", url)
	c.set("remote."+name+".fetch", "+refs/heads/*:"+repo.Remotes+name+"/*")
}
