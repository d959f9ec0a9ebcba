package shell

import (
	"path/filepath"
	"strings"

	"github.com/branch-guard/branch-guard/enforce/internal/getopt"
	"github.com/branch-guard/branch-guard/enforce/internal/proc"
	"github.com/branch-guard/branch-guard/enforce/internal/unknown"
)

// writer describes a program that changes the files named on its command line.
type writer struct {
	options getopt.Spec
	effect  effect
	// when lists options, one of which is needed for the program to write at all.
	when []string
	// program lists the options that give a script or mode. Without one, the first operand is that and not a file.
	program []string
}

// effect is what a writer does to its files.
type effect uint8

const (
	rewrites effect = iota
	copies
	symlinks
	moves
	removes
	makesDirs
	touches
	changesMode
	tees
	// writesOutput changes only the file given by the option named output.
	writesOutput
)

const (
	copyOptions  getopt.Spec = "t|target-directory= T|no-target-directory S|suffix= s|symbolic n|no-dereference"
	ownerOptions getopt.Spec = "R|recursive reference="
)

var writers = map[string]writer{
	"cp":       {options: copyOptions, effect: copies},
	"install":  {options: copyOptions + " m|mode= o|owner= g|group= d|directory", effect: copies},
	"rsync":    {options: "e|rsh= exclude= include= f|filter=", effect: copies},
	"ln":       {options: copyOptions, effect: symlinks},
	"mv":       {options: copyOptions, effect: moves},
	"rm":       {effect: removes},
	"rmdir":    {effect: removes},
	"unlink":   {effect: removes},
	"trash":    {effect: removes},
	"mkdir":    {options: "m|mode= p|parents", effect: makesDirs},
	"touch":    {options: "d|date= r|reference= t=", effect: touches},
	"chmod":    {options: ownerOptions, effect: changesMode},
	"chown":    {options: ownerOptions, effect: changesMode},
	"chgrp":    {options: ownerOptions, effect: changesMode},
	"chattr":   {options: ownerOptions, effect: changesMode},
	"tee":      {options: "a|append", effect: tees},
	"sponge":   {options: "a|append", effect: tees},
	"truncate": {options: "s|size= r|reference="},
	"shred":    {options: "n|iterations= s|size="},
	"ed":       {options: "p="},
	"ex":       {options: "c="},
	"vi":       {options: "c="},
	"vim":      {options: "c="},
	"nvim":     {options: "c="},
	"nano":     {},
	"patch":    {options: "i|input= p|strip= d|directory= o|output="},
	"sed":      {options: "e|expression= f|file= i|in-place? l=", when: []string{"in-place"}, program: []string{"expression", "file"}},
	"perl":     {options: "e= E= i? I= M= m=", when: []string{"i"}, program: []string{"e", "E"}},
	"ruby":     {options: "e= i? I= r=", when: []string{"i"}, program: []string{"e"}},
	"gawk":     {options: "i|include= f|file= v= F=", when: []string{"include"}, program: []string{"file"}},
	"yq":       {options: "i|inplace", when: []string{"inplace"}, program: []string{}},
	"dd":       {effect: writesOutput},
	"curl":     {options: "o|output= H= d= X= u= A= F= T=", effect: writesOutput},
	"wget":     {options: "O|output-document|output=", effect: writesOutput},
}

func writeFiles(p *process) proc.Status {
	row := writers[p.name]
	parsed := row.options.Parse(p.Args[1:])
	paths := parsed.Operands
	if row.program != nil && !parsed.Has(row.program...) && len(paths) > 0 {
		paths = paths[1:]
	}
	if row.when != nil && !parsed.Has(row.when...) {
		return p.opaque()
	}
	switch row.effect {
	case copies, symlinks, moves:
		return p.place(parsed, row.effect)
	case makesDirs:
		return p.mkdir(parsed)
	case writesOutput:
		paths = parsed.Values("output")
		for _, operand := range parsed.Operands {
			if path, ok := strings.CutPrefix(operand, "of="); ok {
				paths = append(paths, path)
			}
		}
	case changesMode:
		// The mode comes first, unless it was spelt like an option, as in chmod -x.
		if len(paths) > 0 && !parsed.Has("reference", "x", "w", "r", "i") {
			paths = paths[1:]
		}
	}
	return p.alter(paths, parsed, row.effect)
}

func (p *process) alter(paths []string, parsed getopt.Parsed, how effect) proc.Status {
	text, status := unknown.Text, proc.Presumed
	if how == tees {
		text, status = p.Input(), proc.Success
		p.print(text)
	}
	for _, path := range paths {
		path = unknown.OneWord(path)
		switch how {
		case removes:
			p.Changes(proc.Write{Path: path, Tree: true, Entry: true})
			p.put(path, file{kind: missing})
		case touches:
			status = proc.Success
			if !p.Exists(path) {
				p.Changes(proc.Write{Path: path})
				p.w.write(&p.state, path, "", false)
			}
		case changesMode:
			p.Changes(proc.Write{Path: path, Tree: parsed.Has("recursive")})
		default:
			p.Changes(proc.Write{Path: path})
			// An edited script most likely still does what it did.
			p.w.write(&p.state, path, text, how == rewrites || parsed.Has("append"))
		}
	}
	if how == rewrites || how == writesOutput {
		return p.opaque()
	}
	return status
}

func (p *process) mkdir(parsed getopt.Parsed) proc.Status {
	status := proc.Success
	for _, path := range parsed.Operands {
		if p.Exists(path) && !parsed.Has("parents") {
			status = proc.Either
		}
		p.MakeDir(path)
	}
	return status
}

// put replaces the directory entry at path, without following a link there.
func (p *process) put(path string, f file) {
	if abs := p.abs(path); abs != "" && !unknown.In(abs) && !isStream(abs) {
		p.files = p.files.Set(filepath.Join(p.Real(filepath.Dir(abs)), filepath.Base(abs)), f)
		p.linked = p.linked || f.kind == link
	}
}

// place is cp, ln and mv: sources, and then a file or a directory to put them in.
func (p *process) place(parsed getopt.Parsed, how effect) proc.Status {
	sources, target := parsed.Operands, parsed.Value("target-directory")
	switch {
	case parsed.Has("directory"):
		return p.mkdir(parsed)
	case target == "" && len(sources) > 1:
		sources, target = sources[:len(sources)-1], sources[len(sources)-1]
	case target == "":
		target = "."
	}
	into := !parsed.Has("no-target-directory") && p.stat(target).kind == directory
	for _, source := range sources {
		path := target
		if into {
			path = filepath.Join(target, filepath.Base(source))
		}
		if parsed.Has("symbolic") && !filepath.IsAbs(source) {
			source = filepath.Join(filepath.Dir(path), source)
		}
		f := p.stat(source)
		// Copying into a directory leaves the rest of it alone.
		p.Changes(proc.Write{Path: path, Tree: how != copies || filepath.Base(path) == ".git", Entry: how != copies})
		if how == symlinks || f.kind == directory {
			// A copied checkout is on the same branch as its original.
			f = file{kind: link, source: p.Real(source)}
		}
		if how == moves {
			p.Changes(proc.Write{Path: source, Tree: true, Entry: true})
		}
		if how == moves && f.kind != link {
			p.put(source, file{kind: missing})
		}
		if f.kind != link || !p.Exists(path) || how == symlinks {
			p.put(path, f)
		}
	}
	return proc.Presumed
}
