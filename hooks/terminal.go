package hooks

import (
	"bufio"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"time"

	"golang.org/x/term"
)

// promptPatience bounds how long git waits for an answer, perhaps holding locks on refs.
const promptPatience = 2 * time.Minute

// terminal is where a person sits. Git gives a hook no standard input of theirs.
type terminal struct {
	in, out *os.File
}

// openTerminal returns nil when nobody can be asked. A child that a terminal program runs
// with pipes could still open the device, and would draw over that program's screen and
// wait; so stderr has to be a terminal too.
func openTerminal(stderr *os.File) *terminal {
	if !term.IsTerminal(int(stderr.Fd())) {
		return nil
	}
	device := "/dev/tty"
	if runtime.GOOS == "windows" {
		device = "CONIN$"
	}
	in, err := os.Open(device)
	if err != nil {
		return nil
	}
	return &terminal{in, stderr}
}

// confirm reports whether the person answers yes in time.
func (t *terminal) confirm(question string) bool {
	yes, _ := t.ask(question)
	return yes
}

// ask also tells a no from an interrupt, the end of input or silence.
func (t *terminal) ask(question string) (yes, answered bool) {
	fmt.Fprint(t.out, question, " [y/N] ")
	// Not every system can set a deadline on a terminal.
	lines := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(t.in).ReadString('\n')
		lines <- line
	}()
	// An interrupt is a no, after which there may be something to say about recovering.
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	var line string
	select {
	case line = <-lines:
	case <-interrupts:
	case <-time.After(promptPatience):
	}
	answered = strings.HasSuffix(line, "\n")
	if !answered {
		fmt.Fprintln(t.out)
	}
	answer := strings.ToLower(strings.TrimSpace(line))
	return answer == "y" || answer == "yes", answered
}

func (t *terminal) close() {
	if t != nil {
		t.in.Close()
	}
}
