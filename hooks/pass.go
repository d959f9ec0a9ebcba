package hooks

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// passFile lies in the common git directory.
const passFile = "branch-guard/pass"

// writePass tells the stubs that this git process may move the branches that match
// pattern, which spares a commit two more starts of the binary. A pass names the
// process by its id and start time, so it is of no use to any later command.
// Losing it, to another worktree or a full disk, costs only time.
func (h *hook) writePass(pattern string) {
	checkout, err := h.guard.Checkout()
	// The stubs check a pass against /proc. Under sudo the file would be root's.
	if err != nil || runtime.GOOS != "linux" || h.command.runner.ID == 0 || h.env.underSudo() {
		return
	}
	// The stubs read one line, so there is no need to truncate, which some file systems follow with a flush.
	file, err := os.OpenFile(filepath.Join(checkout.CommonDir, passFile), os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return
	}
	defer file.Close()
	// The process comes last: a stub reads by the byte, and must not join its own name to another writer's branches.
	fmt.Fprintf(file, "1 %s %s %d\n", headsPrefix+pattern, h.command.runner.Started, h.command.runner.ID)
}
