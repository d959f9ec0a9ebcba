package config

import (
	"reflect"
	"strings"
	"testing"
)

const saved = `// A comment.
{
  "default": {"allow": ["*"]},
  "branches": {"refs/heads/main": {"allow": ["switch"]}}
}
`

func TestPoliciesAsPeopleSaveThem(t *testing.T) {
	clean := Parse("clean", []byte(saved))
	if clean.Err != nil || clean.Policy.Branches.All[0].Key != "main" {
		t.Fatalf("%+v", clean)
	}
	for name, content := range map[string]string{
		"byte-order mark": "\uFEFF" + saved,
		"CRLF":            strings.ReplaceAll(saved, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(saved, "\n", "\r"),
		"trailing commas": strings.ReplaceAll(saved, `"]`, `",],`),
		"last comment":    saved + "// end",
		"escapes":         strings.ReplaceAll(saved, `main`, `m\u0061in`),
	} {
		if got := Parse(name, []byte(content)); got.Err != nil || !reflect.DeepEqual(got.Policy, clean.Policy) {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestSettingsBesideThePolicy(t *testing.T) {
	got := Parse("f", []byte("{\"ask\": \"deny\", \"hooks\": {\"applyTo\": \"agents\"},\n\"review\": {}}"))
	if got.Binds() || !got.AskDenies || !got.AgentsOnly || string(got.Review) != "{}" {
		t.Errorf("%+v", got)
	}
	if got = Parse("f", []byte(`{"default": {"allow": ["comit"]}, "review": {}}`)); got.Policy != nil || got.Err == nil || got.Review == nil {
		t.Errorf("a fault must drop the policy and keep the review block: %+v", got)
	}
}

func TestOurEntry(t *testing.T) {
	for name, want := range map[string]bool{
		"@branch-guard/opencode": true, "opencode-branch-guard@0.2.0": true, "./plugins/branch-guard/dist": true, `C:\x\branch-guard`: true,
		"-branch-guard": false, "other": false, "/src/branch-guard/other": false,
	} {
		if got := IsOurs(name); got != want {
			t.Errorf("%s: got %t", name, got)
		}
	}
	for content, binds := range map[string]bool{
		`{"plugins": [{"package": "branch-guard", "options": {"default": {}}}]}`: true,
		`{"plugins": ["branch-guard"`:                                            true, // A broken file may be hiding a policy.
		`{"plugins": ["branch-guard"]}`:                                          false,
		`{"plugins": ["other"`:                                                   false,
	} {
		source := ParseOpenCode("f", []byte(content)).Source
		if got := source != nil && source.Binds() && source.AgentsOnly; got != binds {
			t.Errorf("%s: %+v", content, source)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(saved)
	f.Fuzz(func(t *testing.T, content string) {
		if got := Parse("f", []byte(content)); got.Err != nil && (got.Policy != nil || !strings.HasPrefix(got.Err.Error(), "f:")) {
			t.Errorf("a fault must name its file and leave no policy: %+v", got)
		}
	})
}
