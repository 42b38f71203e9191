package histories

import (
	"encoding/json"
	"os"
	"strings"
	"time"

	"asb/internal/review/runs"
	"asb/internal/review/undo"
	"asb/test/harness"
)

// binary runs the built asb, with real sandboxes. What is cut short is killed at a random moment.
type binary struct {
	*history
	servers []command
}

// A command has run its script, and waits for the end of its input.
type command struct {
	*harness.Process
	input *os.File
}

func (d *binary) start(script string, flags ...string) command {
	args := append(append([]string{"exec"}, flags...), "--", "sh", "-c", "("+script+") >&2; echo; cat")
	cmd := d.Command(harness.Binary(), args...)
	in, input, err := os.Pipe()
	harness.Must(d.T, err)
	output, out, err := os.Pipe()
	harness.Must(d.T, err)
	defer output.Close()
	cmd.Stdin, cmd.Stdout = in, out
	c := command{d.Start(cmd), input}
	in.Close()
	out.Close()
	if _, err := output.Read(make([]byte, 1)); err != nil {
		d.fail("the command did not start: %+v", c.Wait())
	}
	return c
}

func (c command) end() harness.Result {
	c.input.Close()
	return c.Wait()
}

func (d *binary) exec(script string, agent, killed bool, meanwhile func()) bool {
	var flags []string
	if agent {
		flags = []string{"--snapshot"}
	}
	c := d.start(script, flags...)
	if meanwhile(); killed {
		harness.Must(d.T, c.Cmd.Process.Kill())
		c.end()
		d.Asb("runs", "--all").OK()
		return false
	}
	return strings.Contains(c.end().OK().Stderr, "revert: asb undo")
}

func (d *binary) serve() { d.servers = append(d.servers, d.start(":")) }

func (d *binary) stop() {
	if len(d.servers) > 0 {
		d.servers[0].end().OK()
		d.servers = d.servers[1:]
	}
}

func (d *binary) finish() {
	for len(d.servers) > 0 {
		d.stop()
	}
}

func (d *binary) run(script string) { d.Asb("run", "--", "sh", "-c", script+"; true").OK() }

func (d *binary) follow() { d.Asb("runs", "--all").OK() }

func arguments(id string, req runs.Undo, more ...string) []string {
	args := append([]string{map[bool]string{false: "undo", true: "apply"}[req.Again]}, more...)
	for flag, set := range map[string]bool{id: id != "", "--ignored": req.Ignored,
		"--skip-conflicts": req.SkipConflicts} {
		if set {
			args = append(args, flag)
		}
	}
	return append(append(args, "--"), req.Paths...)
}

func (d *binary) restore(id string, req runs.Undo, cutShort bool) bool {
	p := d.Start(d.Command(harness.Binary(), arguments(id, req, "--yes")...))
	if cutShort {
		time.Sleep(time.Duration(10+d.IntN(40)) * time.Millisecond)
		_ = p.Process.Kill() // it may have ended
	}
	result := p.Wait()
	switch {
	case result.Status < 0:
		d.happened["cut short"]++
	case strings.Contains(result.Stderr, "so nothing was written"):
		d.happened["conflict"]++
	case result.Status == 0:
		return true
	case id != "" && !strings.Contains(result.Stderr, "the commits build on"):
		d.fail("%+v", result)
	}
	return false
}

func (d *binary) otherVersions(id string, req runs.Undo) []string {
	var report undo.Restored
	harness.Must(d.T, json.Unmarshal([]byte(d.Asb(arguments(id, req, "--dry-run", "--json")...).Stdout), &report))
	return versionsIn(report)
}
