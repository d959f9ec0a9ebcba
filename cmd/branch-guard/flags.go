package main

import (
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"
)

func directoryFlag() cli.Flag {
	return &cli.StringFlag{Name: "C", Usage: "run as if started in `DIR`", TakesFile: true}
}

// directory returns the absolute directory to work in. -C may stand before or after the command's name.
func directory(c *cli.Context) (string, error) {
	dir := "."
	for _, level := range c.Lineage() {
		if given := level.String("C"); given != "" {
			dir = given
			break
		}
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", usageError(c, "-C %q: not a directory", dir)
	}
	return filepath.Abs(dir)
}
