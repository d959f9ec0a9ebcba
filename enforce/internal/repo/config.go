package repo

import (
	"slices"
	"strings"

	gitconfig "github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing"
)

// Setting is one configuration value. Key is as git config --list spells it.
type Setting struct{ Key, Value string }

// Config is a list of settings, from the lowest precedence to the highest.
type Config []Setting

// Key lower-cases the section and the name of a key, and leaves a subsection as it is.
func Key(key string) string {
	first, last := strings.Index(key, "."), strings.LastIndex(key, ".")
	if first == last {
		return strings.ToLower(key)
	}
	return strings.ToLower(key[:first]) + key[first:last] + strings.ToLower(key[last:])
}

// Lookup returns the last value of a key.
func (c Config) Lookup(key string) (string, bool) {
	key = Key(key)
	for _, setting := range slices.Backward(c) {
		if setting.Key == key {
			return setting.Value, true
		}
	}
	return "", false
}

// Get returns the last value of a key, or nothing.
func (c Config) Get(key string) string {
	value, _ := c.Lookup(key)
	return value
}

// All returns every value of a key.
func (c Config) All(key string) []string {
	key = Key(key)
	var values []string
	for _, setting := range c {
		if setting.Key == key {
			values = append(values, setting.Value)
		}
	}
	return values
}

// Bool reports whether a key is set to anything but false. A key with no value is true.
func (c Config) Bool(key string) bool {
	value, ok := c.Lookup(key)
	return ok && !IsFalse(value)
}

// IsFalse reports whether git reads value as false.
func IsFalse(value string) bool {
	return slices.Contains([]string{"false", "no", "off", "0"}, strings.ToLower(value))
}

// Remotes returns the names of the configured remotes.
func (c Config) Remotes() []string {
	var names []string
	for _, setting := range c {
		if rest, ok := strings.CutPrefix(setting.Key, "remote."); ok {
			if name, ok := strings.CutSuffix(rest, ".url"); ok && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// Upstream returns the remote and the short name of the branch that branch follows.
func (c Config) Upstream(branch string) (remote, name string) {
	return c.Get("branch." + branch + ".remote"), strings.TrimPrefix(c.Get("branch."+branch+".merge"), Heads)
}

// Tracking returns the local ref that follows a remote's branch, or nothing.
func (c Config) Tracking(remote, branch string) string {
	if remote == "." {
		return Heads + branch
	}
	for _, spec := range c.All("remote." + remote + ".fetch") {
		if local, ok := MapRef(spec, Heads+branch); ok {
			return local
		}
	}
	return ""
}

// SyncRef returns the tracking ref of branch's upstream, when that is a remote branch of the same name.
func (c Config) SyncRef(branch string) string {
	if remote, name := c.Upstream(branch); name == branch && remote != "" && remote != "." {
		return c.Tracking(remote, name)
	}
	return ""
}

// MapRef returns where a src:dst refspec sends a full ref name.
func MapRef(refspec, name string) (string, bool) {
	spec, ref := gitconfig.RefSpec(refspec), plumbing.ReferenceName(name)
	if spec.Validate() != nil || !spec.Match(ref) {
		return "", false
	}
	return spec.Dst(ref).String(), true
}
