package exec

import (
	"strings"
	"testing"
)

func TestPromptOnTheTerminalWithPipedInput(t *testing.T) {
	w := world(t)
	w.Write("install", "echo proceed? >/dev/tty; read -r answer </dev/tty; echo \"answer $answer\"\n")
	term := w.Terminal(w.Command("sh", "-c", "cat install | asb exec sh"))
	term.Expect("proceed?")
	term.Type("yes\n")
	term.Expect("answer yes")
}

// The other program reads late, so the line waits in the terminal for whoever takes it.
func TestPasswordForAnotherProgramOfThePipeline(t *testing.T) {
	w := world(t)
	w.Write(
		"other",
		"#!/bin/sh\nread -r _; exec </dev/tty; stty -echo; echo password:; sleep 1; read -r p; touch end; "+
			"echo \"${#p} letters\"\n",
	)
	term := w.Terminal(
		w.Command("sh", "-c", "asb exec sh -c 'echo up; until test -e end; do sleep 0.05; done' | ./other"),
	)
	term.Expect("password:")
	term.Type("hunter2\n")
	term.Expect("7 letters")
	if strings.Contains(term.Screen(), "hunter2") {
		t.Error("the password was echoed")
	}
}
