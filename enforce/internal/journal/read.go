package journal

import (
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/branch-guard/branch-guard/enforce/internal/disk"
	"github.com/branch-guard/branch-guard/enforce/internal/jsonl"
	"github.com/branch-guard/branch-guard/enforce/internal/judge"
)

// Query chooses entries. The zero Query takes all that are kept.
type Query struct {
	// Limit, unless zero, takes only the latest so many.
	Limit int
	// Roots, unless nil, takes only the entries of the Log's repository and of the checkouts at these paths.
	Roots []string
}

// Entries yields the chosen entries, oldest first, and ends after an error. It holds no more of the log than the limit.
func (l Log) Entries(q Query) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		var latest []Entry
		err := l.each(func(record line) bool {
			switch {
			case q.Roots != nil && !record.concerns(l.GitDir, q.Roots):
			case q.Limit <= 0:
				return yield(record.Entry, nil)
			default:
				latest = append(latest[max(len(latest)+1-q.Limit, 0):], record.Entry)
			}
			return true
		})
		if err != nil {
			yield(Entry{}, fmt.Errorf("cannot read the log: %w", err))
			return
		}
		for _, entry := range latest {
			if !yield(entry, nil) {
				return
			}
		}
	}
}

func (r line) concerns(gitDir string, roots []string) bool {
	return (gitDir != "" && r.GitDir == gitDir) || slices.Contains(roots, r.Repository) ||
		slices.ContainsFunc(r.Findings, func(f judge.Finding) bool { return slices.Contains(roots, f.Repository) })
}

// each visits the entries of the log, with those of the fallbacks sorted in, until visit returns false.
func (l Log) each(visit func(line) bool) error {
	file, err := l.file()
	if err != nil {
		return err
	}
	index, err := readIndex(file, l.GitDir)
	if err != nil {
		return err
	}
	goOn := func(record line) bool {
		return record.Version != logVersion || record.Event == endEvent || visit(index.measured(record))
	}
	strays := index.strays
	for record, err := range jsonl.Records[line](file) {
		if err != nil {
			return err
		}
		for ; len(strays) > 0 && strays[0].Time.Before(record.Time); strays = strays[1:] {
			if !goOn(strays[0]) {
				return nil
			}
		}
		if !goOn(record) {
			return nil
		}
	}
	for _, record := range strays {
		if !goOn(record) {
			break
		}
	}
	return nil
}

// index is what must be known of the whole log before its first entry can be given.
type index struct {
	// spans has the times of the lines that name each span, in order.
	spans map[string][]time.Time
	// strays are the lines in the fallbacks of every repository that is known, in order.
	strays []line
}

func readIndex(file jsonl.File, gitDir string) (*index, error) {
	type outline struct {
		header
		Time time.Time `json:"time"`
	}
	x, gitDirs := &index{spans: map[string][]time.Time{}}, map[string]bool{gitDir: true}
	for record, err := range jsonl.Records[outline](file) {
		if err != nil {
			return nil, err
		}
		gitDirs[record.GitDir] = true
		x.note(record.SpanKey, record.Time)
	}
	for dir := range gitDirs {
		if dir == "" || !disk.Exists(Fallback(dir).Path) {
			continue
		}
		records, err := jsonl.Read[line](Fallback(dir))
		// Another repository's may be closed to us, and should not take the whole log with it.
		if err != nil && dir == gitDir {
			return nil, err
		}
		for _, record := range records {
			x.note(record.SpanKey, record.Time)
		}
		x.strays = append(x.strays, records...)
	}
	slices.SortStableFunc(x.strays, func(a, b line) int { return a.Time.Compare(b.Time) })
	for _, times := range x.spans {
		slices.SortFunc(times, time.Time.Compare)
	}
	return x, nil
}

func (x *index) note(span string, at time.Time) {
	if span != "" {
		x.spans[span] = append(x.spans[span], at)
	}
}

// measured gives an override the time until the next line of its span, unless it ran out sooner.
func (x *index) measured(record line) line {
	record.Span = record.SpanKey
	times := x.spans[record.Span]
	if at, found := slices.BinarySearchFunc(times, record.Time, time.Time.Compare); found && at+1 < len(times) {
		lasted := max(times[at+1].Sub(record.Time), time.Millisecond).Seconds()
		if record.Seconds == 0 || lasted < record.Seconds {
			record.Seconds = lasted
		}
	}
	return record
}
