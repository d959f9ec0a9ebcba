package main

import (
	"fmt"
	"strconv"
	"strings"
)

const logLine = `{"version":1,"gitDir":"/src/app/.git","time":"2030-01-02T03:04:05.006Z","front":"hook","event":"deny","actor":"agent",` +
	`"repository":"/src/app","operations":[{"operation":"push","forms":["force"],"branch":"main","repository":"/src/app",` +
	`"effect":"deny","rule":"branches.main.allow","source":"/src/app/.branch-guard.jsonc"}]}` + "\n"

func measureLog(l *lab) []row {
	const limitMB, path = 30, "home/.local/state/branch-guard/log.jsonl"
	lines := l.rounds(100_000)
	l.write(path, strings.Repeat(logLine, lines))
	defer l.write(path, "")
	return []row{
		{fmt.Sprintf("`log -n 0` of %d lines: peak resident, over the limit", lines), l.peak(".", "log", "-n", "0"), limitMB, "MB", 1},
		{"… with `--json` and their number as `-n`", l.peak(".", "log", "-n", strconv.Itoa(lines), "--json"), limitMB, "MB", 1},
	}
}

// peak returns the most megabytes that a run of the binary holds.
func (l *lab) peak(dir string, args ...string) float64 {
	// A child of this process would be charged with this one's peak too, so a small program has to start it.
	output := l.run(dir, append([]string{"sh", "-c", `env time -f %M "$@" 2>&1 >/dev/null`, "sh", l.binary}, args...)...)
	kilobytes, err := strconv.ParseFloat(strings.TrimSpace(output), 64)
	l.fail(err)
	return kilobytes * 1024 / 1e6
}
