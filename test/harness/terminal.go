package harness

import (
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/creack/pty"
)

// A Terminal is a real pty with a command on it.
type Terminal struct {
	Master *os.File
	t      testing.TB
	cmd    *exec.Cmd
	ended  chan struct{}

	mu     sync.Mutex
	screen string
	seen   int
}

// Terminal starts cmd on a new terminal of 24 rows and 80 columns.
func (w *World) Terminal(cmd *exec.Cmd) *Terminal {
	w.T.Helper()
	master, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 80})
	Must(w.T, err)
	term := &Terminal{Master: master, t: w.T, cmd: cmd, ended: make(chan struct{})}
	w.T.Cleanup(func() {
		master.Close()
		if w.T.Failed() {
			w.T.Logf("terminal: %q", term.Screen())
		}
	})
	go term.read()
	return term
}

func (t *Terminal) read() {
	defer close(t.ended)
	buf := make([]byte, 32<<10)
	for {
		n, err := t.Master.Read(buf)
		t.mu.Lock()
		t.screen += string(buf[:n])
		t.mu.Unlock()
		if err != nil {
			return
		}
	}
}

// Screen returns everything written to the terminal.
func (t *Terminal) Screen() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.screen
}

// Type sends keys.
func (t *Terminal) Type(keys string) {
	t.t.Helper()
	_, err := t.Master.WriteString(keys)
	Must(t.t, err)
}

// Expect waits for text to appear after the text that was last expected.
func (t *Terminal) Expect(text string) {
	t.t.Helper()
	Eventually(t.t, text+" on the terminal", func() bool {
		t.t.Helper()
		var ended bool
		select {
		case <-t.ended:
			ended = true
		default:
		}
		i := strings.Index(t.Screen()[t.seen:], text)
		if i >= 0 {
			t.seen += i + len(text)
		} else if ended {
			t.t.Fatalf("the terminal closed without %q", text)
		}
		return i >= 0
	})
}

// Wait waits for the command to end, and returns its exit status.
func (t *Terminal) Wait() int {
	_ = t.cmd.Wait()
	return t.cmd.ProcessState.ExitCode()
}
