// Package opencodeplugin is the OpenCode front end: the JavaScript relay that
// OpenCode loads, and the server that the relay starts and that decides everything.
package opencodeplugin

import (
	"embed"
	"io/fs"
)

//go:embed relay
var embedded embed.FS

// Files returns the plugin as it is installed to .opencode/plugins/branch-guard.
// The files hold no path of this machine, so a team may commit them.
func Files() fs.FS {
	files, err := fs.Sub(embedded, "relay")
	if err != nil {
		panic(err) // only an invalid directory name can fail
	}
	return files
}
