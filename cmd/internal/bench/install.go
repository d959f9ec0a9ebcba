package main

import (
	"fmt"
	"slices"
)

func measureBulkRefs(l *lab) []row {
	const loose = `git for-each-ref --format='delete %(refname)' refs/heads/b | git -c core.hooksPath=/dev/null update-ref --stdin
		mkdir -p .git/refs/heads/b; id=$(git rev-parse HEAD); for i in {1..500}; do echo $id > .git/refs/heads/b/$i; done`
	deletion := []string{"git", "branch", "-qD"}
	for i := range 500 {
		deletion = append(deletion, fmt.Sprint("b/", i+1))
	}
	empty, ours := l.withEmptyHooks(l.repository("bulk-empty")), l.withOurHooks(l.repository("bulk"))
	ms := interleave(l.rounds(7),
		l.timed(empty, loose, "git", "pack-refs", "--all"), l.timed(ours, loose, "git", "pack-refs", "--all"),
		l.timed(empty, loose, deletion...), l.timed(ours, loose, deletion...))
	return []row{
		{"`pack-refs` of 500 refs, over the same with empty sh hooks", ms[1], ms[0], "ms", 1.2},
		{"`branch -D` of 500 refs, over the same with empty sh hooks", ms[3], ms[2], "ms", 1.2},
	}
}

// inOwnHome runs work with a copy of the lab's HOME, so that a global install reaches no other suite.
func (l *lab) inOwnHome(name string, work func()) {
	l.sh(".", "cp -r home "+name)
	env := l.env
	l.env = append(slices.Clone(env), "HOME="+l.path(name))
	work()
	l.env = env
}

func measureGlobalHooks(l *lab) []row {
	const change = "echo $RANDOM$$ > file; git add file"
	l.sh(".", "git init -q notes; git init -q notes-empty")
	l.write("notes-empty/.git/hooks/pre-commit", "#!/bin/sh\n")
	l.write("notes-empty/.git/hooks/prepare-commit-msg", "#!/bin/sh\n")
	// On a git that has configured hooks, the baseline's are configured too, and there are no files.
	l.sh("notes-empty", `if git hook list pre-commit >/dev/null 2>&1; then for event in pre-commit prepare-commit-msg; do
		git config hook.$event-empty.event $event; git config hook.$event-empty.command "$PWD/.git/$event"; mv .git/hooks/$event .git; done; fi`)
	l.inOwnHome("home-global", func() {
		l.sh("notes", `branch-guard install-hooks --global --only git; branch-guard doctor || branch-guard install-hooks --global --only git --scan .
			git commit -q --allow-empty -m first; git branch -M main
			if CLAUDECODE=1 git commit -q --allow-empty -m refused; then echo "the hooks let an agent commit on main"; exit 1; fi`)
	})
	commit := func(dir, home string) side {
		return func() float64 {
			l.sh(dir, change)
			cmd := l.command(dir, "git", "commit", "-qm", "x")
			cmd.Env = append(slices.Clone(l.env), "HOME="+l.path(home))
			return milliseconds(func() { l.output(cmd) })
		}
	}
	ms := interleave(l.rounds(100), commit("notes-empty", "home"), commit("notes", "home-global"))
	return []row{{"A commit where there is no policy, with global hooks, over the same with empty sh hooks", ms[1], ms[0], "ms", 1.5}}
}

// measureInstall compares ten times the work, so linear growth gives about 10.
func measureInstall(l *lab) (rows []row) {
	small := max(int(50*min(l.effort, 1)), 2)
	var install, doctor, scan [2]float64
	for i, count := range []int{small, 10 * small} {
		trees, clones := l.repository(fmt.Sprint("trees", count)), fmt.Sprint("clones", count)
		l.sh(trees, fmt.Sprintf(`for i in {1..%d}; do git worktree add -q --detach "$PWD.linked/$i"; git init -q ../%s/$i; done`, count, clones))
		const parts = "--only=git,opencode"
		install[i] = interleave(l.rounds(3), l.timed(trees, "branch-guard uninstall", l.binary, "install-hooks", parts))[0]
		doctor[i] = interleave(l.rounds(3), l.timed(trees, "", l.binary, "doctor", parts))[0]
		l.inOwnHome("home-"+clones, func() {
			scan[i] = interleave(l.rounds(3), l.timed(clones, "branch-guard uninstall --global", l.binary, "install-hooks", "--global", "--only=git", "--scan=."))[0]
		})
	}
	for _, r := range []struct {
		name string
		ms   [2]float64
	}{{"`install-hooks` with %d worktrees", install}, {"`doctor` with %d worktrees", doctor}, {"`--scan` of %d repositories", scan}} {
		rows = append(rows, row{fmt.Sprintf(r.name+", over %d", 10*small, small), r.ms[1], r.ms[0], "ms", 12})
	}
	return rows
}
