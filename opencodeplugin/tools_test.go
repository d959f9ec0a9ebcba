package opencodeplugin

import (
	"testing"

	"github.com/branch-guard/branch-guard/testdata/scratch"
)

// mcpServers configures one server twice: hub's tools are called directly, and my_forge's through Code Mode.
func mcpServers() object {
	command := []string{"node", scratch.Project("opencodeplugin/testdata/mcp.mjs")}
	return object{"servers": object{
		"hub":      object{"type": "local", "command": command, "codemode": false},
		"my_forge": object{"type": "local", "command": command},
	}}
}

func awaitMCP(t *testing.T, server *scratch.OpenCode, dir string) {
	t.Helper()
	scratch.Eventually(t, "the MCP servers are connected", func() bool {
		var servers []struct{ Status struct{ Status string } }
		server.API(t, "/mcp"+server.At(dir), nil, &servers)
		return len(servers) == 2 && servers[0].Status.Status == "connected" && servers[1].Status.Status == "connected"
	})
}
