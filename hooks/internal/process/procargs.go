package process

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// parseProcargs reads macOS's kern.procargs2: the number of arguments, the program's
// path, padding, the arguments, and the environment up to an empty string.
// It has no build constraint, so that it is tested everywhere.
func parseProcargs(raw []byte) (args, env []string) {
	const countSize = 4
	if len(raw) < countSize {
		return nil, nil
	}
	count := int(binary.NativeEndian.Uint32(raw))
	_, rest, _ := bytes.Cut(raw[countSize:], []byte{0})
	all := splitStrings(bytes.TrimLeft(rest, "\x00"))
	if count > len(all) {
		return nil, nil
	}
	args, env = all[:count], all[count:]
	if end := slices.Index(env, ""); end >= 0 {
		env = env[:end]
	}
	return args, env
}
