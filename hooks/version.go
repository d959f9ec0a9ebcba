package hooks

import "fmt"

// GitIsAtLeast reports whether what git --version printed names that release or a later one.
func GitIsAtLeast(output string, major, minor int) bool {
	var hasMajor, hasMinor int
	_, _ = fmt.Sscanf(output, "git version %d.%d", &hasMajor, &hasMinor)
	return hasMajor > major || hasMajor == major && hasMinor >= minor
}
