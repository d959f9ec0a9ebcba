package enforce

import (
	"cmp"
	"iter"
	"path/filepath"
	"slices"

	"github.com/branch-guard/branch-guard/enforce/internal/disk"
	"github.com/branch-guard/branch-guard/enforce/internal/journal"
	"github.com/branch-guard/branch-guard/enforce/internal/repo"
)

// LogEntry is one ask, denial, answer or override. It has no place for the command's text, which may hold secrets.
type LogEntry = journal.Entry

// LogQuery chooses entries of the log. The zero LogQuery takes all that are kept.
type LogQuery struct {
	// Limit, unless zero, takes only the latest so many.
	Limit int
	// Repository, unless empty, is a directory in the one repository to take, with all its worktrees.
	// For a checkout that is gone, it is the path where that was.
	Repository string
}

// Record adds an entry to the user's log, leaving out the findings that were allowed. An empty Actor or Repository
// is that of the first objection, or else the Guard's. It reports no failure, because a full disk must not change a verdict.
func (g *Guard) Record(entry LogEntry) {
	if at := slices.IndexFunc(entry.Findings, func(f Finding) bool { return f.Effect != Allow }); at >= 0 {
		first := entry.Findings[at]
		entry.Actor, entry.Repository = cmp.Or(entry.Actor, first.Actor), cmp.Or(entry.Repository, first.Repository)
	}
	entry.Actor = cmp.Or(entry.Actor, g.options.actor())
	r, _ := g.workspace.Start()
	if r != nil && entry.Repository == "" {
		entry.Repository = r.Root
	} else if r == nil || r.Root != entry.Repository {
		r = g.repositoryAt(entry.Repository)
	}
	_ = g.journal(r).Append(entry)
}

// RecordEnd notes in the log that the override whose entry has this Span is over.
func (g *Guard) RecordEnd(span string) {
	r, _ := g.workspace.Start()
	_ = g.journal(r).End(span)
}

// Log returns the user's latest entries from all repositories, oldest first. A limit of zero returns all that are kept.
func (g *Guard) Log(limit int) (entries []LogEntry, err error) {
	for entry, err := range g.LogEntries(LogQuery{Limit: limit}) {
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// LogEntries yields the chosen entries, oldest first, and ends after an error. It does not hold the log in memory.
func (g *Guard) LogEntries(query LogQuery) iter.Seq2[LogEntry, error] {
	chosen := journal.Query{Limit: query.Limit}
	if query.Repository == "" {
		r, _ := g.workspace.Start()
		return g.journal(r).Entries(chosen)
	}
	dir := g.workspace.Repos.Real(disk.Abs(g.options.Dir, query.Repository))
	r := g.repositoryAt(dir)
	if chosen.Roots = []string{dir}; r != nil {
		chosen.Roots = append(chosen.Roots, r.Root)
		for _, worktree := range r.Worktrees() {
			chosen.Roots = append(chosen.Roots, worktree.Root)
		}
	}
	return g.journal(r).Entries(chosen)
}

// repositoryAt returns nil for a directory that is not there, rather than a repository above it.
func (g *Guard) repositoryAt(dir string) *repo.Repo {
	if !filepath.IsAbs(dir) || !disk.IsDir(dir) {
		return nil
	}
	r, _ := g.workspace.Repos.Find(dir)
	return r
}

// journal returns the log as seen from r, which may be nil.
func (g *Guard) journal(r *repo.Repo) journal.Log {
	if r == nil {
		return journal.Log{Dir: g.StateDir()}
	}
	return journal.Log{Dir: g.StateDir(), GitDir: r.CommonDir}
}
