package getopt

import (
	"slices"
	"strings"
	"testing"
)

const sample Spec = "m|message= f|force force-with-lease? S|gpg-sign? n|no-verify a|all"

// spell writes a parse back as words that mean the same.
func spell(p Parsed) []string {
	var words []string
	for _, option := range p.Options {
		word := option.Name
		if option.Negated {
			word = "!" + word
		}
		if option.Value != "" {
			word += "=" + option.Value
		}
		words = append(words, word)
	}
	return slices.Concat(words, []string{"|"}, p.Operands)
}

func TestParse(t *testing.T) {
	for _, row := range []struct {
		spec       Spec
		args, want string
	}{
		{sample, "-am x y", "all message=x | y"},
		{sample, "-amx", "all message=x |"},
		{sample, "-ma", "message=a |"},
		{sample, "-m --force", "message=--force |"},
		{sample, "-m -- -f", "message=-- force |"},
		{sample, "--message=a=b", "message=a=b |"},
		{sample, "--message= x", "message | x"},
		{sample, "--mess x", "message=x |"},
		{sample, "--no-message x", "!message | x"},
		{sample, "--force --force-w x", "force force-with-lease | x"},
		{sample, "-S key -Skey", "gpg-sign gpg-sign=key | key"},
		{sample, "--no-ver --verify", "no-verify !no-verify |"},
		{sample, "x -f - -- -a", "force | x - -a"},
		{sample, "--end-of-options -a", "| -a"},
		{sample, "-z --other x", "z other | x"},
		{sample, "-m", "message |"},
		{"merged= no-merged=", "--no-merged a --merged b", "no-merged=a merged=b |"},
		{"+" + sample, "-f x -a", "force | x -a"},
	} {
		if got := strings.Join(spell(row.spec.Parse(strings.Fields(row.args))), " "); got != row.want {
			t.Errorf("%s: got %q, want %q", row.args, got, row.want)
		}
	}
}

func TestTheLastUseWins(t *testing.T) {
	p := sample.Parse(strings.Fields("-f --no-force --no-all -a -m1 --no-message -m2 -m3"))
	if p.Has("force") || !p.Has("all") || p.Value("message") != "3" || !slices.Equal(p.Values("message"), []string{"2", "3"}) {
		t.Errorf("got %+v", p)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("-amx y --no-ver -- -f")
	f.Add("--mess --force --force-w=a:b -Sk --end-of-options")
	f.Fuzz(func(t *testing.T, line string) {
		args := strings.Split(line, " ")
		p := sample.Parse(args)
		rest := args
		for _, operand := range p.Operands {
			at := slices.Index(rest, operand)
			if at < 0 {
				t.Fatalf("operands %q are not among the arguments, in order", p.Operands)
			}
			rest = rest[at+1:]
		}
		if p.Dashes > len(p.Operands) {
			t.Errorf("%d of %d operands precede --", p.Dashes, len(p.Operands))
		}
		if asValue := sample.Parse([]string{"-m", line}); len(asValue.Options) != 1 || asValue.Value("message") != line {
			t.Errorf("as a value: %+v", asValue)
		}
		if asOperands := sample.Parse(append([]string{"--"}, args...)); asOperands.Options != nil || !slices.Equal(asOperands.Operands, args) {
			t.Errorf("after --: %+v", asOperands)
		}
	})
}
