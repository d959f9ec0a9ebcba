package scratch

import (
	"os/exec"
	"strings"
	"testing"
)

// Terminal is OpenCode's terminal UI, drawn by a tmux server of its own.
type Terminal struct {
	t      testing.TB
	server *OpenCode
	// dir holds the socket, which is named relatively because its path must be short.
	dir string
}

// Terminal opens the session in the terminal UI until the test ends.
func (s *Session) Terminal() *Terminal {
	s.t.Helper()
	Need(s.t, "tmux")
	term := &Terminal{s.t, s.server, s.t.TempDir()}
	dir := s.server.box.Path(s.dir)
	term.tmux("new-session", "-d", "-x", "80", "-y", "24", "-c", dir, OpenCodeBinary(s.t), "--server", s.server.url, "--session", s.ID)
	s.t.Cleanup(func() {
		if s.t.Failed() {
			s.t.Logf("the terminal shows:\n%s", term.Screen())
		}
		pid := strings.TrimSpace(term.tmux("display-message", "-p", "#{pane_pid}"))
		term.tmux("kill-server")
		s.server.box.AwaitExit(pid)
	})
	return term
}

// Screen returns the text that is on the screen now.
func (term *Terminal) Screen() string {
	term.t.Helper()
	return term.tmux("capture-pane", "-p")
}

// Await waits until the screen shows every one of texts.
func (term *Terminal) Await(texts ...string) {
	term.t.Helper()
	for _, text := range texts {
		Eventually(term.t, "the terminal shows "+text, func() bool { return strings.Contains(term.Screen(), text) })
	}
}

// Press sends keys by their names in tmux, such as "Enter"; other text is typed.
func (term *Terminal) Press(keys ...string) {
	term.t.Helper()
	term.tmux(append([]string{"send-keys"}, keys...)...)
}

func (term *Terminal) tmux(args ...string) string {
	term.t.Helper()
	cmd := exec.Command("tmux", append([]string{"-S", "socket", "-f", "/dev/null", "-u"}, args...)...)
	cmd.Dir, cmd.Env = term.dir, term.server.env
	output, err := cmd.CombinedOutput()
	if err != nil {
		term.t.Fatalf("tmux %q: %v\n%s", args, err, output)
	}
	return string(output)
}
