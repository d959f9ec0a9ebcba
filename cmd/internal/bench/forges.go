package main

func measureForges(l *lab) []row {
	dir := l.repository("forges")
	l.sh(dir, "git remote set-url origin https://github.com/acme/app.git")
	const push = "git push origin HEAD:feature"
	var rows []row
	for _, write := range []struct{ name, line string }{
		{"`gh api`", "gh api -X PUT repos/acme/app/contents/a.txt -f branch=feature -f message=x -f content=eA=="},
		{"`gh api graphql`", `gh api graphql -f query='mutation { mergeBranch(input: {base: "feature", head: "main"}) { clientMutationId } }'`},
		{"`curl`", `curl -sS -X PUT https://api.github.com/repos/acme/app/contents/a.txt -d '{"branch":"feature","message":"x","content":"eA=="}'`},
	} {
		process := interleave(l.rounds(200), l.check(dir, push), l.check(dir, write.line))
		served := interleave(l.rounds(1000), l.verdict(dir, push), l.verdict(dir, write.line))
		rows = append(rows,
			row{"A verdict on a write through " + write.name + ", over one on `git push`", process[1], process[0], "ms", 1.2},
			row{"… in a running process", served[1], served[0], "ms", 1.2})
	}
	return rows
}
