package jsonl

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

const (
	privateFile = 0o600
	privateDir  = 0o700
)

// makePrivateDir creates dir and its missing parents. Directories that exist keep their mode.
func makePrivateDir(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
		return err
	}
	if err := makePrivateDir(filepath.Dir(dir)); err != nil {
		return err
	}
	return adopt(dir, os.Mkdir(dir, privateDir))
}

// createPrivate makes an empty file unless there is one.
func createPrivate(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, privateFile)
	if err == nil {
		err = file.Close()
	}
	return adopt(path, err)
}

// adopt finishes an attempt to create path. Only what we made ourselves changes hands.
func adopt(path string, createErr error) error {
	switch {
	case createErr == nil:
		return inheritOwner(path)
	case errors.Is(createErr, fs.ErrExist):
		return nil
	}
	return createErr
}
