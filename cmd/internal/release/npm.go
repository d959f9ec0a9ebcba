package main

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/branch-guard/branch-guard/enforce"
	"github.com/branch-guard/branch-guard/opencodeplugin"
)

const npmName = "@branch-guard/opencode"

var (
	//go:embed npm/launcher.js
	launcher []byte
	//go:embed npm/README.md
	readme []byte
)

// manifest has no dependencies and no install scripts, which OpenCode would not run.
func manifest() map[string]any {
	return map[string]any{
		"name":        npmName,
		"version":     enforce.Version,
		"description": "Allow, ask about or deny an OpenCode agent's git operations, by branch and repository",
		"keywords":    []string{"opencode", "opencode-plugin", "git"},
		"license":     "MIT",
		"type":        "module",
		"main":        "index.js",
		"bin":         map[string]string{"branch-guard": "launcher.js"},
	}
}

// packNPM packs the plugin with the binaries among artifacts, and returns the tarball's path within out.
func packNPM(checkout string, artifacts []artifact, out string) (string, error) {
	stage, err := os.MkdirTemp("", "branch-guard-npm")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(stage)
	if err := stagePackage(stage, checkout, artifacts); err != nil {
		return "", err
	}
	pack := exec.Command("npm", "pack", "--json", "--pack-destination", out, stage)
	pack.Stderr = os.Stderr
	report, err := pack.Output()
	var packed []struct{ Filename string }
	if err != nil || json.Unmarshal(report, &packed) != nil || len(packed) != 1 {
		return "", errors.Join(err, fmt.Errorf("npm pack made no tarball: %s", report))
	}
	return filepath.Join(out, packed[0].Filename), nil
}

func stagePackage(stage, checkout string, artifacts []artifact) error {
	description, err := json.MarshalIndent(manifest(), "", "  ")
	if err != nil {
		return err
	}
	return errors.Join(
		os.CopyFS(stage, opencodeplugin.Files()),
		os.WriteFile(filepath.Join(stage, "package.json"), description, 0o644),
		os.WriteFile(filepath.Join(stage, "launcher.js"), launcher, 0o755),
		os.WriteFile(filepath.Join(stage, "README.md"), readme, 0o644),
		copyInto(stage, filepath.Join(checkout, "LICENSE")),
		copyBinaries(stage, artifacts),
	)
}

// copyBinaries puts each binary in bin/OS-ARCH below dir.
func copyBinaries(dir string, artifacts []artifact) error {
	var errs []error
	for _, a := range artifacts {
		if a.Type == "Binary" {
			errs = append(errs, copyInto(filepath.Join(dir, "bin", a.Goos+"-"+a.Goarch), a.Path))
		}
	}
	return errors.Join(errs...)
}

// copyInto copies a file into dir, keeping its name and mode.
func copyInto(dir, path string) error {
	info, statErr := os.Stat(path)
	content, readErr := os.ReadFile(path)
	if err := errors.Join(statErr, readErr); err != nil {
		return err
	}
	return write(filepath.Join(dir, info.Name()), content, info.Mode())
}

// write creates a file and its directories.
func write(path string, content []byte, mode os.FileMode) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, mode))
}
