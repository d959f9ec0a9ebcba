package enforce

import "github.com/branch-guard/branch-guard/enforce/internal/journal"

// LogEntry is one ask, denial, answer or override. It has no place for the command's text, which may hold secrets.
type LogEntry = journal.Entry

// Record adds an entry to the user's log, leaving out the findings that were allowed.
// It reports no failure, because a full disk must not change a verdict.
func (g *Guard) Record(entry LogEntry) { _ = journal.Log(g.StateDir()).Append(entry) }

// Log returns the user's latest entries from all repositories, oldest first. A limit of zero returns all that are kept.
func (g *Guard) Log(limit int) ([]LogEntry, error) { return journal.Log(g.StateDir()).Last(limit) }
