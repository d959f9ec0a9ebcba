// Package journal keeps the log of asks, denials and overrides.
package journal

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/branch-guard/branch-guard/enforce/internal/jsonl"
	"github.com/branch-guard/branch-guard/enforce/internal/judge"
	"github.com/branch-guard/branch-guard/enforce/internal/policy"
)

const (
	logVersion = 1
	// logBytes bounds the log, and its one archive.
	logBytes = 1 << 20
	// logFindings and logFieldBytes bound an entry, so that one large push cannot displace the history.
	logFindings   = 20
	logFieldBytes = 512
)

// Entry is one ask, denial, answer or override. It has no place for the
// command's text, which may hold secrets.
type Entry struct {
	// Time is when it happened; Append fills in a zero one.
	Time time.Time `json:"time"`
	// Front is where it happened: "hook", "cli", or the name of an agent's host.
	Front string `json:"front"`
	// Event is "ask", "deny", "approved", "rejected" or "override".
	Event string `json:"event"`
	// Findings are the operations that the policy objected to, strictest first.
	Findings []judge.Finding `json:"operations"`
	// Omitted counts the findings that did not fit.
	Omitted int `json:"omitted,omitempty"`
}

// storedEntry is one line of the file.
type storedEntry struct {
	Version int `json:"version"`
	Entry
}

// Log is the directory that holds a log.
type Log string

// Append adds an entry, leaving out the findings that were allowed.
func (l Log) Append(entry Entry) error {
	file, err := l.file()
	if err != nil {
		return err
	}
	if entry.Time.IsZero() {
		entry.Time = time.Now()
	}
	entry.Time = entry.Time.UTC().Truncate(time.Millisecond)
	entry.Findings, entry.Omitted = objections(entry.Findings)
	return file.Append(storedEntry{logVersion, entry})
}

// Last returns the latest entries, oldest first.
// A limit of zero returns all that are kept.
func (l Log) Last(limit int) ([]Entry, error) {
	file, err := l.file()
	if err != nil {
		return nil, err
	}
	stored, err := jsonl.Read[storedEntry](file)
	if err != nil {
		return nil, fmt.Errorf("cannot read the log: %w", err)
	}
	var entries []Entry
	for _, record := range stored {
		if record.Version == logVersion {
			entries = append(entries, record.Entry)
		}
	}
	if limit > 0 && len(entries) > limit {
		entries = entries[len(entries)-limit:]
	}
	return entries, nil
}

func (l Log) file() (jsonl.File, error) {
	if !filepath.IsAbs(string(l)) {
		return jsonl.File{}, errors.New("there is no log, since neither XDG_STATE_HOME nor HOME is set")
	}
	return jsonl.File{Path: filepath.Join(string(l), "log.jsonl"), MaxBytes: logBytes}, nil
}

// objections returns a bounded copy of the findings that ask or deny.
func objections(findings []judge.Finding) (kept []judge.Finding, omitted int) {
	kept = slices.DeleteFunc(append([]judge.Finding{}, findings...), func(f judge.Finding) bool { return f.Effect == policy.Allow })
	slices.SortStableFunc(kept, func(a, b judge.Finding) int { return int(b.Effect - a.Effect) })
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
