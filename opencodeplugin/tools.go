package opencodeplugin

import (
	"cmp"
	"encoding/json"

	"github.com/branch-guard/branch-guard/enforce"
)

// toolUse is what the relay knows of a tool call beyond its permission request. The relay of 0.1.0 sends none of it.
type toolUse struct {
	// Server is the MCP server's name, and Name the tool's own, without that.
	Server, Name string
	// Input is that of write, edit or patch, as the agent wrote it.
	Input json.RawMessage
}

// policyRequest returns what the engine is to judge of a permission request.
func policyRequest(review enforce.ReviewRequest, tool toolUse) enforce.Request {
	var mcp struct{ Input json.RawMessage }
	_ = json.Unmarshal(review.Metadata, &mcp) // Most requests have no metadata.
	request := enforce.RequestOf(review)
	if mcp.Input != nil && request.Line == "" && request.Edits == nil {
		return enforce.Request{Tool: &enforce.ToolCall{Server: tool.Server, Name: cmp.Or(tool.Name, review.Action), Input: mcp.Input}}
	}
	// The keys are matched exactly, as OpenCode does.
	var input map[string]any
	_ = json.Unmarshal(tool.Input, &input) // Without it, the paths are judged with unknown content.
	text := func(key string) string {
		value, _ := input[key].(string)
		return value
	}
	switch {
	case request.Edits == nil:
	case tool.Name == "patch" && text("patchText") != "":
		return enforce.Request{Patch: text("patchText")}
	case tool.Name == "write":
		request.Edits[0].Content = new(text("content"))
	case tool.Name == "edit":
		edit := &request.Edits[0]
		edit.Old, edit.New, edit.All = text("oldString"), text("newString"), input["replaceAll"] == true
	}
	return request
}
