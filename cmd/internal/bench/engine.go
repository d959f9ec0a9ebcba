package main

import (
	"fmt"
	"runtime"
	"strings"

	"github.com/branch-guard/branch-guard/enforce"
)

const commitLine = "git commit -m x"

func (l *lab) check(dir, line string) side { return l.timed(dir, "", l.binary, "check", "--", line) }

// verdict is the side that judges a line within this process, as serve does.
func (l *lab) verdict(dir, line string) side {
	return func() float64 {
		var verdict enforce.Verdict
		ms := milliseconds(func() { verdict = enforce.New(enforce.Options{Dir: l.path(dir), Env: l.env}).Command(line) })
		if verdict.Effect != enforce.Allow || len(verdict.Findings) == 0 {
			l.fail(fmt.Errorf("%.60q in %s was not judged and allowed: %s", line, dir, verdict.Message))
		}
		return ms
	}
}

func measureCheck(l *lab) []row {
	dir, script := l.repository("check"), l.peer("cc-safety-net/dist/bin/cc-safety-net.js")
	request := fmt.Sprintf(`{"hook_event_name":"PreToolUse","tool_name":"Bash","cwd":%q,"tool_input":{"command":%q}}`, l.path(dir), everyday)
	peer := func() float64 {
		return milliseconds(func() { l.feed(dir, request, "node", script, "hook", "--claude-code") })
	}
	git := l.timed(dir, "", "git", "branch", "--show-current")
	// Node is timed apart, since whatever runs after it finds the processor's caches cold.
	ours, theirs := interleave(l.rounds(500), git, l.check(dir, everyday)), interleave(l.rounds(20), git, peer)
	return []row{
		{"One `check` process, over `git branch --show-current`", ours[1], ours[0], "ms", 2.5},
		{"… one cc-safety-net hook process", theirs[1], theirs[0], "ms", 0},
	}
}

func measureScale(l *lab) []row {
	small := l.repository("small")
	l.addBranches(l.repository("refs"), 100_000)
	l.sh(l.repository("worktrees"), "for i in {1..100}; do git worktree add -q ../worktree$i; done")
	var rules strings.Builder
	for i := range 500 {
		fmt.Fprintf(&rules, `"release/%d": {"deny": ["push"]}, "team%[1]d/*": {"ask": ["commit"]},`+"\n", i)
	}
	l.write(l.repository("rules")+"/.branch-guard.jsonc", strings.Replace(policy, `"main"`, rules.String()+`"main"`, 1))

	var rows []row
	for _, large := range []struct{ dir, name string }{{"refs", "100,000 refs"}, {"rules", "1,000 rules"}, {"worktrees", "100 worktrees"}} {
		process := interleave(l.rounds(200), l.check(small, commitLine), l.check(large.dir, commitLine))
		served := interleave(l.rounds(1000), l.verdict(small, commitLine), l.verdict(large.dir, commitLine))
		rows = append(rows,
			row{"A commit verdict with " + large.name + ", over a small repository", process[1], process[0], "ms", 2},
			row{"… in a running process", served[1], served[0], "ms", 2})
	}
	return rows
}

func measureExceptions(l *lab) []row {
	for name, count := range map[string]int{"exception": 1, "exceptions": 1000} {
		var exceptions strings.Builder
		for i := range count {
			condition := []string{`"branch": "release/%d"`, `"tag": "v%d.*"`, `"remote": "example.com/team%d/**"`, `"branch": "team%d/*", "actor": "ci"`}[i%4]
			fmt.Fprintf(&exceptions, `{"when": {`+condition+`}, "deny": ["commit", "push"]},`+"\n", i)
		}
		l.write(l.repository(name)+"/.branch-guard.jsonc", `{"exceptions": [`+exceptions.String()+"],"+policy[1:])
	}
	process := interleave(l.rounds(200), l.check("exception", everyday), l.check("exceptions", everyday))
	served := interleave(l.rounds(1000), l.verdict("exception", everyday), l.verdict("exceptions", everyday))
	return []row{
		{"A verdict with 1,000 exceptions, over one", process[1], process[0], "ms", 2},
		{"… in a running process", served[1], served[0], "ms", 2},
	}
}

func measureLength(l *lab) []row {
	dir := l.repository("length")
	var rows []row
	for _, shape := range []struct{ name, start, repeated, end string }{
		{"chain of commands", "", "git add -A && echo done | cat; ", commitLine},
		{"commit message", "git commit -m \"$(cat <<'EOF'\n", strings.Repeat("A line of a long message.\n", 10), "EOF\n)\""},
	} {
		short := l.verdict(dir, shape.start+strings.Repeat(shape.repeated, 50)+shape.end)
		long := l.verdict(dir, shape.start+strings.Repeat(shape.repeated, 500)+shape.end)
		ms, mb := interleave(l.rounds(100), short, long), interleave(l.rounds(5), allocated(short), allocated(long))
		rows = append(rows,
			row{"A " + shape.name + " ten times as long: time", ms[1], ms[0], "ms", 12},
			row{"… memory allocated", mb[1], mb[0], "MB", 12})
	}
	return rows
}

// allocated is the side that gives the megabytes which another one allocates.
func allocated(work side) side {
	return func() float64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		work()
		runtime.ReadMemStats(&after)
		return float64(after.TotalAlloc-before.TotalAlloc) / 1e6
	}
}
