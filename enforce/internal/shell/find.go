package shell

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/branch-guard/branch-guard/enforce/internal/proc"
	"github.com/branch-guard/branch-guard/enforce/internal/unknown"
)

// search is the part of a find expression that has been read so far.
type search struct {
	starts             []string
	name, kind         string
	minDepth, maxDepth int
	// inexact says that the expression has a test or an operator that is not followed.
	inexact bool
}

// find follows -exec and its kin.
func find(p *process) proc.Status {
	args := p.Args[1:]
	for len(args) > 0 && slices.Contains([]string{"-H", "-L", "-P"}, args[0]) {
		args = args[1:]
	}
	count := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") || arg == "(" || arg == "!" })
	if count < 0 {
		count = len(args)
	}
	f := search{starts: args[:count], name: "*", maxDepth: MaxNesting}
	if count == 0 {
		f.starts = []string{"."}
	}
	for args = args[count:]; len(args) > 0; args = args[1:] {
		switch args[0] {
		case "-exec", "-execdir", "-ok", "-okdir":
			end := slices.IndexFunc(args, func(arg string) bool { return arg == ";" || arg == "+" })
			if end < 0 {
				return proc.Failure
			}
			f.run(p, args[1:end], strings.HasSuffix(args[0], "dir"))
			args = args[end:]
		case "-delete":
			f.run(p, []string{"rm", "{}"}, false)
		default:
			args = f.read(args)
		}
	}
	p.print(unknown.Text)
	return proc.Presumed
}

// read takes in the test at the start of args, and returns args from that test's last word.
func (f *search) read(args []string) []string {
	value := append(slices.Clip(args), "")[1]
	depth, err := strconv.Atoi(value)
	switch {
	case args[0] == "-maxdepth" && err == nil:
		f.maxDepth = depth
	case args[0] == "-mindepth" && err == nil:
		f.minDepth = depth
	case args[0] == "-name" && value != "" && f.name == "*" && !f.inexact:
		f.name = value
	case args[0] == "-type" && (value == "d" || value == "f") && !f.inexact:
		f.kind = value
	case args[0] == "-prune" && f.name == "*" && f.kind == "" && !f.inexact:
		f.maxDepth = 0
		return args
	default:
		if args[0] == "-o" || args[0] == "-or" {
			f.name, f.kind = "*", ""
		}
		f.inexact = f.inexact || !slices.Contains([]string{"-print", "-quit", "-prune", "-a"}, args[0])
		return args
	}
	return args[1:]
}

func (f *search) run(p *process, command []string, inItsDir bool) {
	for _, start := range f.starts {
		paths, certain := f.matches(p, start, command)
		for _, path := range paths {
			before := p.state
			if inItsDir {
				p.dir, path = p.abs(filepath.Dir(path)), "./"+filepath.Base(path)
			}
			p.Exec(substitute(command, "{}", path)...)
			p.scope = before.scope
			if !certain {
				p.state = widen(p.state, before)
			}
		}
	}
}

// maxMatches is how many matches of a search are followed one by one.
const maxMatches = 64

// matches returns what a search finds below start. The disk is searched only for the sake of git, and only so far.
func (f *search) matches(p *process, start string, command []string) (paths []string, certain bool) {
	if f.maxDepth == 0 {
		return []string{start}, !f.inexact && f.name == "*" && f.kind == ""
	}
	anyPath := []string{start + "/" + unknown.Text + strings.TrimPrefix("/"+unknown.Hide(f.name), "/"+unknown.Text)}
	root := p.Real(start)
	if f.inexact || p.touched || !p.files.Empty() || unknown.In(root+f.name) || !slices.ContainsFunc(command, mentionsGit) {
		return anyPath, false
	}
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		p.w.globbed++
		if err != nil || p.w.globbed > maxGlobbed || len(paths) > maxMatches {
			return errOutOfWork
		}
		below := filepath.ToSlash(strings.TrimPrefix(path, root))
		depth := strings.Count(below, "/")
		named, _ := filepath.Match(f.name, filepath.Base(start+below))
		if named && depth >= f.minDepth && (f.kind == "" || entry.IsDir() == (f.kind == "d")) {
			paths = append(paths, start+below)
		}
		if entry.IsDir() && depth >= f.maxDepth {
			return filepath.SkipDir
		}
		return nil
	})
	if err != nil {
		return anyPath, false
	}
	return paths, true
}
