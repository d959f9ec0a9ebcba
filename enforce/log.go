package enforce

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/branch-guard/branch-guard/enforce/internal/jsonl"
)

const (
	logVersion = 1
	// logBytes bounds the log, and its one archive.
	logBytes = 1 << 20
	// logFindings and logFieldBytes bound an entry, so that one large push cannot displace the history.
	logFindings   = 20
	logFieldBytes = 512
)

// LogEntry is one ask, denial, answer or override. It has no place for the
// command's text, which may hold secrets.
type LogEntry struct {
	// Time is when it happened; Record fills in a zero one.
	Time time.Time `json:"time"`
	// Front is where it happened: "hook", "opencode" or "cli".
	Front string `json:"front"`
	// Event is "ask", "deny", "approved", "rejected" or "override".
	Event string `json:"event"`
	// Findings are the operations that the policy objected to, strictest first.
	Findings []Finding `json:"operations"`
	// Omitted counts the findings that did not fit.
	Omitted int `json:"omitted,omitempty"`
}

type storedEntry struct {
	Version int `json:"version"`
	LogEntry
}

// Record adds an entry to the user's log, leaving out the findings that were allowed.
// It reports no failure, because a full disk must not change a verdict.
func (g *Guard) Record(entry LogEntry) {
	file, err := g.logFile()
	if err != nil {
		return
	}
	if entry.Time.IsZero() {
		entry.Time = time.Now()
	}
	entry.Time = entry.Time.UTC().Truncate(time.Millisecond)
	entry.Findings, entry.Omitted = objections(entry.Findings)
	_ = file.Append(storedEntry{logVersion, entry})
}

// Log returns the user's latest entries from all repositories, oldest first.
// A limit of zero returns all that are kept.
func (g *Guard) Log(limit int) ([]LogEntry, error) {
	file, err := g.logFile()
	if err != nil {
		return nil, err
	}
	stored, err := jsonl.Read[storedEntry](file)
	if err != nil {
		return nil, fmt.Errorf("cannot read the log: %w", err)
	}
	var entries []LogEntry
	for _, record := range stored {
		if record.Version == logVersion {
			entries = append(entries, record.LogEntry)
		}
	}
	if limit > 0 && len(entries) > limit {
		entries = entries[len(entries)-limit:]
	}
	return entries, nil
}

func (g *Guard) logFile() (jsonl.File, error) {
	if !filepath.IsAbs(g.StateDir()) {
		return jsonl.File{}, errors.New("there is no log, since neither XDG_STATE_HOME nor HOME is set")
	}
	return jsonl.File{Path: filepath.Join(g.StateDir(), "log.jsonl"), MaxBytes: logBytes}, nil
}

// objections returns a bounded copy of the findings that ask or deny.
func objections(findings []Finding) (kept []Finding, omitted int) {
	kept = slices.DeleteFunc(append([]Finding{}, findings...), func(f Finding) bool { return f.Effect == Allow })
	slices.SortStableFunc(kept, func(a, b Finding) int { return int(b.Effect - a.Effect) })
	omitted = max(len(kept)-logFindings, 0)
	kept = kept[:len(kept)-omitted]
	for i := range kept {
		f := &kept[i]
		f.Directory, f.Unknown = "", "" // These may quote the command.
		for _, field := range []*string{&f.Branch, &f.Repository, &f.Rule, &f.Source} {
			if len(*field) > logFieldBytes {
				*field = strings.ToValidUTF8((*field)[:logFieldBytes], "") + "…"
			}
		}
	}
	return kept, omitted
}
