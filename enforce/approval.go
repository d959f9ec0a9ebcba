package enforce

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
	"github.com/branch-guard/branch-guard/enforce/internal/unknown"
)

// ApprovalVariable is the environment variable that carries a secret given to
// Grant or GrantOverride to the git hooks of one command.
const ApprovalVariable = "BRANCH_GUARD_APPROVAL"

// MaxApproval is how long an approval lasts at most, should nothing revoke it.
const MaxApproval = 24 * time.Hour

const approvalVersion = 1

// Approval is what a person has agreed to. The zero Approval covers nothing.
type Approval struct {
	// Operations are those that were asked about.
	Operations []Operation `json:"operations,omitempty"`
	// Override is a person's way past the hooks, denials included.
	Override bool `json:"override,omitempty"`
}

type storedApproval struct {
	Version int       `json:"version"`
	Until   time.Time `json:"until"`
	Approval
}

// Covers reports whether verdict asks about approved operations only. It never covers a denial.
func (a Approval) Covers(verdict Verdict) bool {
	asked := askedOperations(verdict)
	for _, op := range asked {
		if !slices.ContainsFunc(a.Operations, func(approved Operation) bool { return includes(approved, op) }) {
			return false
		}
	}
	return verdict.Effect == Ask && len(asked) > 0
}

// Grant approves the operations that verdict asks about, for whoever holds secret.
// Grants under one secret add up. The secret itself is not stored.
func (g *Guard) Grant(secret string, verdict Verdict) error {
	return g.storeApproval(secret, Approval{Operations: askedOperations(verdict)}, MaxApproval)
}

// GrantOverride lets whoever holds secret past the hooks, for at most MaxApproval.
func (g *Guard) GrantOverride(secret string, lasting time.Duration) error {
	return g.storeApproval(secret, Approval{Override: true}, min(lasting, MaxApproval))
}

// Revoke ends everything that was granted under secret, if anything was.
func (g *Guard) Revoke(secret string) error {
	file, err := g.approvalFile(secret)
	if err != nil {
		return err
	}
	return os.RemoveAll(filepath.Dir(file.Path))
}

// Approval returns what stands granted under secret, and whether any grant does.
// A grant that cannot be read counts as none.
func (g *Guard) Approval(secret string) (all Approval, found bool) {
	file, err := g.approvalFile(secret)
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

func (g *Guard) storeApproval(secret string, approval Approval, lasting time.Duration) error {
	file, err := g.approvalFile(secret)
	if err != nil {
		return err
	}
	removeExpired(filepath.Dir(filepath.Dir(file.Path)))
	return file.Append(storedApproval{approvalVersion, time.Now().Add(lasting), approval})
}

// approvalFile gives each secret a directory, so that one removal takes the file and its lock.
func (g *Guard) approvalFile(secret string) (jsonl.File, error) {
	if secret == "" {
		return jsonl.File{}, errors.New("an approval needs a secret")
	}
	if !filepath.IsAbs(g.StateDir()) {
		return jsonl.File{}, errors.New("cannot keep approvals, since neither XDG_STATE_HOME nor HOME is set")
	}
	sum := sha256.Sum256([]byte(secret))
	return jsonl.File{Path: filepath.Join(g.StateDir(), "approvals", hex.EncodeToString(sum[:16]), "grants.jsonl")}, nil
}

func removeExpired(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > MaxApproval {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
}

func askedOperations(verdict Verdict) []Operation {
	var asked []Operation
	for _, finding := range verdict.Findings {
		if finding.Effect == Ask {
			finding.Directory = ""
			asked = append(asked, finding.Operation)
		}
	}
	return asked
}

// includes reports whether op is what was approved, or a milder form of it.
func includes(approved, op Operation) bool {
	unapprovedForm := func(form string) bool { return !slices.Contains(approved.Forms, form) }
	return fits(approved.Name, op.Name) && fits(approved.Branch, op.Branch) && fits(approved.Repository, op.Repository) &&
		(approved.Name != op.Name || !slices.ContainsFunc(op.Forms, unapprovedForm))
}

// fits compares a field as the person saw it, with * for what was unknown then, to its real value.
func fits(shown, actual string) bool {
	return unknown.MayEqual(strings.ReplaceAll(shown, "*", unknown.Text), actual)
}
