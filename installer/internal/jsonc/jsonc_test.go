package jsonc

import "testing"

func TestRemoved(t *testing.T) {
	for list, want := range map[string]string{
		`["x"]`:                              `[]`,
		"[// 1\r\"x\"]":                      "[// 1\r]",
		`["x",]`:                             `[]`,
		`["x","a"]`:                          `["a"]`,
		`["a","x"]`:                          `["a"]`,
		`["a" /* 1 */, "x" /* 2 */]`:         `["a" /* 1 */  /* 2 */]`,
		"[\r\n \"a\", // 1\r\n \"x\"\r\n]":   "[\r\n \"a\" // 1\r\n]",
		"[\n {\"package\": \"x\"},\n \"a\"]": "[\n \"a\"]",
	} {
		got := FindPlugin([]byte(`{"plugins":`+list+`}`), "x").Removed()
		if string(got) != `{"plugins":`+want+`}` {
			t.Errorf("%q: got %q", list, got)
		}
		if back := AddPlugin(got, `"x"`); FindPlugin(back, "x") == nil {
			t.Errorf("%q: added again: %q", list, back)
		}
	}
}

func TestAddMember(t *testing.T) {
	for content, want := range map[string]string{
		"":                         "{\n  \"k\": 1,\n}\n",
		"// only":                  "// only\n{\n  \"k\": 1,\n}\n",
		"\uFEFF{\r\n  \"a\": 0}":   "\uFEFF{\r\n  \"k\": 1,\r\n  \"a\": 0}",
		"/* { */ {} // at the end": "/* { */ {\n  \"k\": 1,} // at the end",
		"[]":                       "[]",
		"{":                        "{",
	} {
		if got := AddMember([]byte(content), "k", "1"); string(got) != want {
			t.Errorf("%q: got %q, want %q", content, got, want)
		}
	}
}
