package repo

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	format "github.com/go-git/go-git/v5/plumbing/format/config"
	"mvdan.cc/sh/v3/pattern"
	"mvdan.cc/sh/v3/shell"

	"github.com/branch-guard/branch-guard/enforce/internal/disk"
)

const (
	maxConfigSize = 16 << 20
	// Git follows includes ten deep. Counting them all also stops a file that includes itself twice.
	maxIncludes = 200
)

var errAskGit = errors.New("go-git cannot read this configuration")

// loader reads the configuration that one git process would see.
type loader struct {
	// repo is nil outside a repository.
	repo *Repo
	// getenv is that process's environment.
	getenv Getenv
	// host is our own environment, whose PATH says which git may be run.
	host Getenv

	includes int
	seen     []string
}

// files returns the system, user, repository and worktree settings, with their includes.
func (l *loader) files() (Config, error) {
	var all Config
	for _, path := range l.paths() {
		settings, err := l.file(path)
		if errors.Is(err, errAskGit) {
			return l.askGit()
		} else if err != nil {
			return nil, err
		}
		all = append(all, settings...)
	}
	return all, nil
}

func (l *loader) paths() []string {
	var paths []string
	if off := l.getenv("GIT_CONFIG_NOSYSTEM"); off == "" || IsFalse(off) {
		paths = append(paths, cmp.Or(l.getenv("GIT_CONFIG_SYSTEM"), systemConfig(findGit(l.host))))
	}
	home := cmp.Or(l.getenv("HOME"), l.getenv("USERPROFILE"))
	if global := l.getenv("GIT_CONFIG_GLOBAL"); global != "" {
		paths = append(paths, global)
	} else if home != "" {
		xdg := cmp.Or(l.getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config"))
		paths = append(paths, filepath.Join(xdg, "git", "config"), filepath.Join(home, ".gitconfig"))
	}
	if l.repo != nil {
		paths = append(paths, filepath.Join(l.repo.CommonDir, "config"), filepath.Join(l.repo.GitDir, "config.worktree"))
	}
	return paths
}

// systemConfig is etc/gitconfig below git's installation prefix, except that /usr uses /etc.
func systemConfig(git string) string {
	prefix := filepath.Dir(filepath.Dir(git))
	if filepath.Base(filepath.Dir(git)) == "git-core" {
		prefix = filepath.Dir(prefix)
	}
	if prefix == "/usr" || prefix == "." {
		prefix = "/"
	}
	return filepath.Join(prefix, "etc", "gitconfig")
}

func (l *loader) file(path string) (Config, error) {
	l.seen = append(l.seen, path)
	settings, err := readConfigFile(path)
	if disk.Missing(err) || errors.Is(err, os.ErrPermission) || path == os.DevNull {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return l.include(settings, filepath.Dir(path))
}

// include returns settings with the files that they include in place. Relative paths start at dir.
func (l *loader) include(settings Config, dir string) (Config, error) {
	all := make(Config, 0, len(settings))
	for _, setting := range settings {
		all = append(all, setting)
		wanted := setting.Key == "include.path"
		if rest, ok := strings.CutPrefix(setting.Key, "includeif."); ok && strings.HasSuffix(rest, ".path") {
			var err error
			if wanted, err = l.holds(strings.TrimSuffix(rest, ".path"), dir); err != nil {
				return nil, err
			}
		}
		if !wanted {
			continue
		}
		l.includes++
		if l.includes > maxIncludes {
			return nil, errors.New("the git configuration includes too many files")
		}
		included, err := l.file(disk.Abs(dir, disk.ExpandHome(setting.Value, l.getenv("HOME"))))
		if err != nil {
			return nil, err
		}
		all = append(all, included...)
	}
	return all, nil
}

func (l *loader) holds(condition, dir string) (bool, error) {
	if l.repo == nil {
		return false, nil
	}
	if condition == "gitdir:**" {
		return true, nil // The installer writes this one, and it needs no regular expression.
	}
	kind, glob, _ := strings.Cut(condition, ":")
	if strings.HasSuffix(glob, "/") {
		glob += "**"
	}
	mode, subject := pattern.Filenames|pattern.EntireString|pattern.GlobLeadingDot, filepath.ToSlash(l.repo.GitDir)
	switch kind {
	case "onbranch":
		head, _ := l.repo.Head()
		subject = head.Branch
	case "gitdir", "gitdir/i":
		if kind == "gitdir/i" {
			mode |= pattern.NoGlobCase
		}
		if glob = disk.ExpandHome(glob, disk.Real(l.getenv("HOME"))); strings.HasPrefix(glob, "./") {
			glob = disk.Real(dir) + glob[1:]
		} else if !filepath.IsAbs(glob) {
			glob = "**/" + glob
		}
	default:
		return false, errAskGit
	}
	expression, err := pattern.Regexp(filepath.ToSlash(glob), mode)
	if err != nil {
		return false, errAskGit
	}
	return regexp.MatchString(expression, subject)
}

func (l *loader) askGit() (Config, error) {
	gitDir := os.DevNull
	if l.repo != nil {
		gitDir = l.repo.GitDir
	}
	output, err := runGit(findGit(l.host), gitDir, func(name string) string {
		if name == "PATH" || name == "GIT_EXEC_PATH" {
			return l.host(name)
		}
		return l.getenv(name)
	}, "", "config", "--null", "--list")
	if err != nil {
		return nil, fmt.Errorf("cannot read the git configuration: %w", err)
	}
	var all Config
	for entry := range strings.SplitSeq(strings.TrimSuffix(output, "\x00"), "\x00") {
		key, value, _ := strings.Cut(entry, "\n")
		all = append(all, Setting{key, value})
	}
	return all, nil
}

// Environment returns the settings that GIT_CONFIG_COUNT and an outer git's -c pass down.
func Environment(getenv Getenv) Config {
	var all Config
	count, _ := strconv.Atoi(getenv("GIT_CONFIG_COUNT"))
	for i := 0; i < count && getenv("GIT_CONFIG_KEY_"+strconv.Itoa(i)) != ""; i++ {
		all = append(all, Setting{Key(getenv("GIT_CONFIG_KEY_" + strconv.Itoa(i))), getenv("GIT_CONFIG_VALUE_" + strconv.Itoa(i))})
	}
	if quoted := getenv("GIT_CONFIG_PARAMETERS"); quoted != "" {
		pairs, _ := shell.Split(quoted)
		for _, pair := range pairs {
			key, value, _ := strings.Cut(pair, "=")
			all = append(all, Setting{Key(key), value})
		}
	}
	return all
}

type parsedConfig struct {
	settings Config
	err      error
}

var configFiles disk.Memo[parsedConfig]

func readConfigFile(path string) (Config, error) {
	content, err := disk.Read(path, maxConfigSize)
	if err != nil {
		return nil, err
	}
	parsed := configFiles.Parse(path, content, func() parsedConfig {
		settings, err := DecodeConfig(content)
		return parsedConfig{settings, err}
	})
	return parsed.settings, parsed.err
}

// DecodeConfig decodes one section at a time: go-git merges sections of one name, which would move them across an include.
func DecodeConfig(content []byte) (Config, error) {
	var all Config
	add := func(prefix string, options format.Options) {
		for _, option := range options {
			all = append(all, Setting{Key(prefix + "." + option.Key), option.Value})
		}
	}
	for len(content) > 0 {
		end := len(content)
		if next := bytes.Index(content, []byte("\n[")); next >= 0 {
			end = next + 1
		}
		decoded := format.New()
		if err := format.NewDecoder(bytes.NewReader(content[:end])).Decode(decoded); err != nil || len(decoded.Sections) > 1 {
			return nil, errAskGit
		}
		for _, section := range decoded.Sections {
			add(section.Name, section.Options)
			for _, subsection := range section.Subsections {
				add(section.Name+"."+subsection.Name, subsection.Options)
			}
		}
		content = content[end:]
	}
	return all, nil
}
