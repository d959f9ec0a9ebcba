package gitop

import (
	"strings"

	"github.com/branch-guard/branch-guard/enforce/internal/repo"
)

// refspec is [+]source[:destination], or ^source.
type refspec struct {
	source, destination string
	force, negative     bool
	hasColon            bool
}

func parseRefspec(text string) refspec {
	var spec refspec
	text, spec.force = strings.CutPrefix(text, "+")
	spec.source, spec.negative = strings.CutPrefix(text, "^")
	// The source may be a revision such as :/text, so the last colon counts.
	if colon := strings.LastIndexByte(spec.source, ':'); colon >= 0 {
		spec.source, spec.destination, spec.hasColon = spec.source[:colon], spec.source[colon+1:], true
	}
	return spec
}

// parseRefspecs also reads the two words "tag NAME" as one refspec.
func parseRefspecs(texts []string) []refspec {
	var specs []refspec
	for i := 0; i < len(texts); i++ {
		text := texts[i]
		if text == "tag" && i+1 < len(texts) {
			i++
			text = repo.Tags + texts[i]
		}
		specs = append(specs, parseRefspec(text))
	}
	return specs
}

func (s refspec) isPattern() bool { return strings.Contains(s.source, "*") }

func (s refspec) reversed() refspec {
	s.source, s.destination = s.destination, s.source
	return s
}

// apply returns where the refspec sends a full ref name. Without a destination that is the name itself.
func (s refspec) apply(ref string) (string, bool) {
	destination := s.destination
	if destination == "" {
		destination = s.source
	}
	return repo.MapRef(s.source+":"+destination, ref)
}

// shortBranch drops the prefixes that git accepts before a branch's name.
func shortBranch(name string) string {
	if short, ok := strings.CutPrefix(name, repo.Heads); ok {
		return short
	}
	return strings.TrimPrefix(name, "heads/")
}
