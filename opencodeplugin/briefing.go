package opencodeplugin

import (
	"github.com/branch-guard/branch-guard/enforce"
	"github.com/branch-guard/branch-guard/hooks"
)

// briefingLead dates a briefing, which stays in the system prompt after the agent has switched branch.
const briefingLead = "As of the start of this conversation:\n"

// brief is what goes into an agent's system prompt. It matches Brief in relay/briefings.js.
type brief struct {
	Place    string `json:"place"`
	Briefing string `json:"briefing"`
	Notice   string `json:"notice"`
}

func (s *server) brief(r request) brief {
	g := enforce.New(s.options(r))
	return brief{r.Directory, briefingLead + g.Briefing(), hooks.Off(g, s.env)}
}
