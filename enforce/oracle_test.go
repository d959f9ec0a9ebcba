package enforce_test

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/branch-guard/branch-guard/enforce"
	"github.com/branch-guard/branch-guard/testdata/scratch"
)

func guardIn(box *scratch.Box, dir string) *enforce.Guard {
	return enforce.New(enforce.Options{Dir: box.Path(dir), Env: box.Env})
}

// oracle runs command lines for real, and puts the fixture back after each.
type oracle struct {
	*scratch.Box
	files map[string]savedFile
	mains string
}

type savedFile struct {
	fs.FileInfo
	content []byte
}

func newOracle(box *scratch.Box) *oracle {
	// Fewer files make each round quicker.
	box.Must(".", `for r in work trunk origin.git; do git -C $r repack -adq; done`)
	o := &oracle{Box: box, files: map[string]savedFile{}}
	o.walk(func(path string, info fs.FileInfo) error {
		content, _ := os.ReadFile(path)
		o.files[path] = savedFile{info, content}
		return nil
	})
	o.mains = o.readMains()
	return o
}

func (o *oracle) movesMain(shell, dir, line string) (moved bool, output string) {
	defer o.restore()
	output = o.Run(dir, shell, "-c", line).Output()
	return o.readMains() != o.mains, output
}

func (o *oracle) readMains() string {
	var ids []string
	for _, gitDir := range []string{"work/.git", "trunk/.git", "origin.git"} {
		id, err := os.ReadFile(o.Path(gitDir + "/refs/heads/main"))
		if err != nil || strings.HasPrefix(string(id), "ref:") {
			id = []byte(o.Run(".", "git", "--git-dir="+gitDir, "rev-parse", "-q", "--verify", "refs/heads/main").Stdout)
		}
		ids = append(ids, string(id))
	}
	return strings.Join(ids, " ")
}

func (o *oracle) restore() {
	missing := maps.Clone(o.files)
	o.walk(func(path string, info fs.FileInfo) error {
		if old, ok := o.files[path]; ok && old.Mode() == info.Mode() && (info.IsDir() || old.ModTime().Equal(info.ModTime())) {
			delete(missing, path)
			return nil
		}
		if err := os.RemoveAll(path); err != nil || !info.IsDir() {
			return err
		}
		return filepath.SkipDir
	})
	for path, file := range missing {
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if file.IsDir() {
			err = os.MkdirAll(path, 0o755)
		} else {
			err = errors.Join(err, os.WriteFile(path, file.content, file.Mode()), os.Chtimes(path, file.ModTime(), file.ModTime()))
		}
		if err != nil {
			o.T.Fatal(err)
		}
	}
}

func (o *oracle) walk(visit func(string, fs.FileInfo) error) {
	err := filepath.Walk(o.Root, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		return visit(path, info)
	})
	if err != nil {
		o.T.Fatal(err)
	}
}
