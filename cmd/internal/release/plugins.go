package main

import (
	"archive/tar"
	"compress/gzip"
	"embed"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/branch-guard/branch-guard/enforce"
)

// pluginFiles holds the launcher, and the entries that the installer's tests keep equal to its own.
//
//go:embed plugins
var pluginFiles embed.FS

// bundle is a directory that a host installs with a command of its own.
type bundle struct {
	name string
	// root is where the hooks and the binaries lie in it.
	root      string
	entries   string
	manifests map[string]any
}

func bundles() []bundle {
	const name, description = "branch-guard", "Allow, ask about or deny an agent's git operations, by branch and repository"
	authors := map[string]string{"name": "The branch-guard authors"}
	return []bundle{
		{name: "marketplace", root: name, entries: "claude.json", manifests: map[string]any{
			".claude-plugin/marketplace.json": map[string]any{
				"name": name, "description": description, "owner": authors,
				"plugins": []any{map[string]string{"name": name, "source": "./" + name, "description": description}},
			},
			name + "/.claude-plugin/plugin.json": map[string]any{
				"name": name, "version": enforce.Version, "description": description, "author": authors, "license": "MIT",
			},
		}},
		{name: "gemini", entries: "gemini.json", manifests: map[string]any{
			"gemini-extension.json": map[string]string{"name": name, "version": enforce.Version, "description": description},
		}},
	}
}

// pack archives the bundle with the binaries among artifacts, and returns the archive's path within out.
func (b bundle) pack(checkout string, artifacts []artifact, out string) (string, error) {
	stage, err := os.MkdirTemp("", "branch-guard-"+b.name)
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(stage)
	if err := b.stage(filepath.Join(stage, "branch-guard-"+b.name), checkout, artifacts); err != nil {
		return "", err
	}
	file, err := os.Create(filepath.Join(out, "branch-guard-"+b.name+"-"+enforce.Version+".tar.gz"))
	if err != nil {
		return "", err
	}
	compressed := gzip.NewWriter(file)
	archive := tar.NewWriter(compressed)
	return file.Name(), errors.Join(archive.AddFS(os.DirFS(stage)), archive.Close(), compressed.Close(), file.Close())
}

func (b bundle) stage(dir, checkout string, artifacts []artifact) error {
	root := filepath.Join(dir, b.root)
	entries, entriesErr := pluginFiles.ReadFile("plugins/" + b.entries)
	script, scriptErr := pluginFiles.ReadFile("plugins/launcher.sh")
	errs := []error{
		entriesErr, scriptErr,
		write(filepath.Join(root, "hooks", "hooks.json"), entries, 0o644),
		write(filepath.Join(root, "bin", "branch-guard"), script, 0o755),
		copyInto(root, filepath.Join(checkout, "LICENSE")),
		copyBinaries(root, artifacts),
	}
	for name, manifest := range b.manifests {
		content, err := json.MarshalIndent(manifest, "", "  ")
		errs = append(errs, err, write(filepath.Join(dir, name), append(content, '\n'), 0o644))
	}
	return errors.Join(errs...)
}
