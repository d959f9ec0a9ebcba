//go:build !unix

package disk

import (
	"io"
	"os"
)

func stat(path string) (size int64, regular bool, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return 0, false, err
	}
	return info.Size(), info.Mode().IsRegular(), nil
}

// fill reads the start of a file into all of content.
func fill(content []byte, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.ReadFull(file, content)
	return err
}
