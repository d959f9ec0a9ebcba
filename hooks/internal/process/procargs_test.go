package process

import (
	"encoding/binary"
	"slices"
	"testing"
)

func TestParseProcargs(t *testing.T) {
	for _, c := range []struct {
		count     uint32
		text      string
		args, env []string
	}{
		{4, "/usr/bin/git\x00\x00\x00\x00git\x00commit\x00-m\x00\x00A=1\x00B=\x00\x00\x00ptr_munge=\x00", []string{"git", "commit", "-m", ""}, []string{"A=1", "B="}},
		{1, "/bin/sh\x00-sh\x00", []string{"-sh"}, nil},
		{3, "/usr/bin/git\x00git\x00", nil, nil},
	} {
		args, env := parseProcargs(append(binary.NativeEndian.AppendUint32(nil, c.count), c.text...))
		if !slices.Equal(args, c.args) || !slices.Equal(env, c.env) {
			t.Errorf("%q: got %q and %q", c.text, args, env)
		}
	}
	if args, env := parseProcargs(nil); args != nil || env != nil {
		t.Errorf("a hidden process gave %q and %q", args, env)
	}
}
