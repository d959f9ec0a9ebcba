// Package approval keeps what people have agreed to, for the git hooks to find.
package approval

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/branch-guard/branch-guard/enforce/internal/jsonl"
	"github.com/branch-guard/branch-guard/enforce/internal/judge"
	"github.com/branch-guard/branch-guard/enforce/internal/op"
	"github.com/branch-guard/branch-guard/enforce/internal/policy"
	"github.com/branch-guard/branch-guard/enforce/internal/unknown"
)

// MaxAge is how long an approval lasts at most, should nothing revoke it.
const MaxAge = 24 * time.Hour

const approvalVersion = 1

// Store is the state directory that approvals are kept in, each under a secret.
type Store string

// Approval is what a person has agreed to. The zero Approval covers nothing.
type Approval struct {
	// Operations are those that were asked about.
	Operations []op.Operation `json:"operations,omitempty"`
	// Override is a person's way past the hooks, denials included.
	Override bool `json:"override,omitempty"`
}

// storedApproval is one line of a secret's file.
type storedApproval struct {
	Version int       `json:"version"`
	Until   time.Time `json:"until"`
	Approval
}

// Covers reports whether verdict asks about approved operations only. It never covers a denial.
func (a Approval) Covers(verdict judge.Verdict) bool {
	asked := Of(verdict).Operations
	for _, o := range asked {
		if !slices.ContainsFunc(a.Operations, func(approved op.Operation) bool { return includes(approved, o) }) {
			return false
		}
	}
	return verdict.Effect == policy.Ask && len(asked) > 0
}

// Revoke ends everything that was granted under secret, if anything was.
func (s Store) Revoke(secret string) error {
	file, err := s.file(secret)
	if err != nil {
		return err
	}
	return os.RemoveAll(filepath.Dir(file.Path))
}

// Find returns what is granted under secret, and whether any grant does.
// A grant that cannot be read counts as none.
func (s Store) Find(secret string) (all Approval, found bool) {
	file, err := s.file(secret)
	if err != nil {
		return Approval{}, false
	}
	grants, _ := jsonl.Read[storedApproval](file)
	for _, grant := range grants {
		if grant.Version == approvalVersion && time.Now().Before(grant.Until) {
			all.Operations = append(all.Operations, grant.Operations...)
			all.Override = all.Override || grant.Override
			found = true
		}
	}
	return all, found
}

// Add grants approval under secret, beside what is there.
func (s Store) Add(secret string, approval Approval, lasting time.Duration) error {
	file, err := s.file(secret)
	if err != nil {
		return err
	}
	removeExpired(filepath.Dir(filepath.Dir(file.Path)))
	return file.Append(storedApproval{approvalVersion, time.Now().Add(lasting), approval})
}

// file gives each secret a directory, so that one removal takes the file and its lock.
func (s Store) file(secret string) (jsonl.File, error) {
	if secret == "" {
		return jsonl.File{}, errors.New("an approval needs a secret")
	}
	if !filepath.IsAbs(string(s)) {
		return jsonl.File{}, errors.New("cannot keep approvals, since neither XDG_STATE_HOME nor HOME is set")
	}
	sum := sha256.Sum256([]byte(secret))
	return jsonl.File{Path: filepath.Join(string(s), "approvals", hex.EncodeToString(sum[:16]), "grants.jsonl")}, nil
}

func removeExpired(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > MaxAge {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
}

// Of returns the approval of all that verdict asks about.
func Of(verdict judge.Verdict) Approval {
	var asked []op.Operation
	for _, finding := range verdict.Findings {
		if finding.Effect == policy.Ask {
			finding.Directory = ""
			asked = append(asked, finding.Operation)
		}
	}
	return Approval{Operations: asked}
}

// includes reports whether o is what was approved, or a milder form of it.
func includes(approved, o op.Operation) bool {
	unapprovedForm := func(form string) bool { return !slices.Contains(approved.Forms, form) }
	return fits(approved.Name, o.Name) && fits(approved.Branch, o.Branch) && fits(approved.Repository, o.Repository) &&
		(approved.Name != o.Name || !slices.ContainsFunc(o.Forms, unapprovedForm))
}

// fits compares a field as the person saw it, with * for what was unknown then, to its real value.
func fits(shown, actual string) bool {
	return unknown.MayEqual(strings.ReplaceAll(shown, "*", unknown.Text), actual)
}
