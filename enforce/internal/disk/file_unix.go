//go:build unix

package disk

import (
	"errors"
	"io"
	"io/fs"
	"syscall"
)

// A verdict looks for a dozen small files. Setting up an os.File for one costs more than reading it.

func stat(path string) (size int64, regular bool, err error) {
	var info syscall.Stat_t
	if _, err := uninterrupted(func() (int, error) { return 0, syscall.Stat(path, &info) }); err != nil {
		return 0, false, &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	return info.Size, info.Mode&syscall.S_IFMT == syscall.S_IFREG, nil
}

// fill reads the start of a file into all of content.
func fill(content []byte, path string) error {
	fd, err := uninterrupted(func() (int, error) {
		return syscall.Open(path, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	})
	if err != nil {
		return &fs.PathError{Op: "open", Path: path, Err: err}
	}
	defer syscall.Close(fd)
	for len(content) > 0 {
		n, err := uninterrupted(func() (int, error) { return syscall.Read(fd, content) })
		if err != nil {
			return &fs.PathError{Op: "read", Path: path, Err: err}
		} else if n == 0 {
			return io.ErrUnexpectedEOF
		}
		content = content[n:]
	}
	return nil
}

// uninterrupted repeats a call that a signal has cut short, as happens on network file systems.
func uninterrupted(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); !errors.Is(err, syscall.EINTR) {
			return n, err
		}
	}
}
