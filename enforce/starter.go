package enforce

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

//go:embed policy.schema.json
var schema string

// Schema returns the JSON Schema of a policy file.
func Schema() []byte { return []byte(schema) }

const starterText = `// branch-guard's policy: what git may do, by branch. Deny beats ask, ask beats allow,
// and what no list names is denied. Run "branch-guard status" to see the result.
{
  "$schema": %s,

  // Ordinary branches: everything, but ask before forcing a push or skipping hooks.
  "default": {
    "allow": ["*"],
    "ask": ["push:force", "push:no-verify", "commit:no-verify"]
  },

  // No commits, merges, pushes or history changes here. Leaving the branch,
  // stashing, tagging and syncing with the upstream still work.
  "branches": {
%s
  }
}
`

const starterRule = `    %s: {
      "allow": ["add", "branch", "checkout", "clean", "mv", "restore", "rm", "stash", "switch", "tag", "push:tags"]
    }`

// StarterPolicy returns a commented policy that protects defaultBranch, main and master.
// schemaPath is where editors find Schema, relative to the policy file.
func StarterPolicy(defaultBranch, schemaPath string) []byte {
	branches := []string{"main", "master"}
	if defaultBranch != "" && !slices.Contains(branches, defaultBranch) {
		branches = slices.Insert(branches, 0, defaultBranch)
	}
	rules := make([]string, len(branches))
	for i, branch := range branches {
		rules[i] = fmt.Sprintf(starterRule, []byte(hujson.String(branch)))
	}
	return fmt.Appendf(nil, starterText, []byte(hujson.String(schemaPath)), strings.Join(rules, ",\n"))
}
