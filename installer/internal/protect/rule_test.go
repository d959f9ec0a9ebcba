package protect

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/branch-guard/branch-guard/enforce"
	"github.com/branch-guard/branch-guard/testdata/scratch"
)

func TestProtectNeverLoosensAndSettles(t *testing.T) {
	box := scratch.New(t)
	e, err := newExaminer(box.Path("draft.jsonc"))
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	words := strings.Fields("* * push commit stash stash:drop push:tags push:force push:no-verify commit:first reset pull unguard edit merge:pr")
	rule := func() map[string][]string {
		lists := map[string][]string{}
		for _, list := range []string{"allow", "ask", "deny"} {
			for range random.IntN(3) {
				lists[list] = append(lists[list], words[random.IntN(len(words))])
			}
		}
		return lists
	}
	effects := func(content []byte, branch string) map[string]enforce.Effect {
		box.Write("policy.jsonc", string(content))
		guard := enforce.New(enforce.Options{Dir: box.Root, PolicyFile: box.Path("policy.jsonc")})
		all := map[string]enforce.Effect{}
		for _, p := range append(slices.Clone(e.probes), probe{"push", []string{"force", "no-verify", "tags"}}) {
			all[strings.Join(p.words(), " ")] = guard.Judge(enforce.Operation{Name: p.name, Forms: p.forms, Branch: branch}).Effect
		}
		return all
	}
	keys := []string{"dev", "refs/heads/dev", "r/1", "r/*", "r/**", "**"}
	for range 80 {
		branches := map[string]any{keys[random.IntN(len(keys))]: rule(), keys[2+random.IntN(4)]: rule()}
		before, _ := json.Marshal(map[string]any{"default": rule(), "branches": branches})
		editor := editor{content: before}
		wanted := keys[random.IntN(len(keys))]
		key := append(editor.keys(wanted), wanted)[0]
		after, err := e.protect(before, key, false)
		if err != nil {
			t.Fatalf("protect %s in %s: %v", key, before, err)
		}
		for _, branch := range []string{"dev", "r/1", "r/2", "r/2/x", "other"} {
			was, now := effects(before, branch), effects(after, branch)
			for words := range was {
				if now[words] < was[words] {
					t.Fatalf("protect %s loosened %s on %s:\n%s\n%s", key, words, branch, before, after)
				}
			}
			if strings.HasSuffix(key, branch) && min(now["commit"], now["push"], now["merge"], now["reset"]) != enforce.Deny {
				t.Fatalf("%s is not protected in %s", key, after)
			}
		}
		if again, err := e.protect(after, key, false); err != nil || !bytes.Equal(again, after) {
			t.Fatalf("a second protect %s changed %s to %s: %v", key, after, again, err)
		}
	}
}
