package host

import (
	"fmt"
	"strings"
)

var gemini = Host{
	Name:          "gemini",
	Markers:       []string{"GEMINI_CLI=1"},
	baseVariable:  "GEMINI_CLI_HOME",
	dir:           ".gemini",
	userFiles:     []string{"settings.json"},
	projectFiles:  [][]string{{".gemini/settings.json"}},
	takesComments: true,
	switches:      geminiSwitches,
}

func geminiSwitches(settings map[string]any) (off []string) {
	for _, block := range []string{"hooksConfig", "hooks"} { // Older releases kept these settings among the hooks.
		if object(settings[block])["enabled"] == false {
			off = append(off, block+".enabled=false")
		}
		for _, name := range list(object(settings[block])["disabled"]) {
			if strings.Contains(fmt.Sprint(name), product) {
				off = append(off, fmt.Sprintf("%s.disabled=%v", block, name))
			}
		}
	}
	return off
}
