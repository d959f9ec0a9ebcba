// Command release builds everything that ships into dist/, and publishes nothing.
// Run it from the root of a checkout, with goreleaser and npm on PATH.
package main

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/branch-guard/branch-guard/enforce"
)

const dist = "dist"

// artifact is an entry of GoReleaser's artifacts.json.
type artifact struct{ Type, Path, Goos, Goarch string }

func main() {
	if err := release(); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func release() error {
	build := exec.Command("goreleaser", "release", "--snapshot", "--clean")
	build.Env = append(os.Environ(), "VERSION="+enforce.Version)
	build.Stdout, build.Stderr = os.Stdout, os.Stderr
	if err := build.Run(); err != nil {
		return fmt.Errorf("goreleaser: %w", err)
	}
	listing, err := os.ReadFile(filepath.Join(dist, "artifacts.json"))
	if err != nil {
		return err
	}
	var artifacts []artifact
	if err := json.Unmarshal(listing, &artifacts); err != nil {
		return fmt.Errorf("artifacts.json: %w", err)
	}
	packers := []func(checkout string, artifacts []artifact, out string) (string, error){packNPM}
	for _, b := range bundles() {
		packers = append(packers, b.pack)
	}
	for _, pack := range packers {
		tarball, err := pack(".", artifacts, dist)
		if err != nil {
			return err
		}
		fmt.Println("packed", tarball)
		if err := addChecksum(tarball); err != nil {
			return err
		}
	}
	return nil
}

func addChecksum(path string) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	sums, err := os.OpenFile(filepath.Join(dist, "checksums.txt"), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(sums, "%x  %s\n", sha256.Sum256(content), filepath.Base(path))
	return errors.Join(err, sums.Close())
}
