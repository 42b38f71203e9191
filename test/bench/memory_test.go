//go:build bench && linux

package bench

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"asb/test/harness"
)

func TestMemory(t *testing.T) {
	w := newProject(t)
	serve(t)
	still := func(job string) func() float64 {
		return func() float64 {
			p, input := begin(w, job)
			defer func() { input.Close(); p.Wait().OK() }()
			return megabytes(t, p.Process.Pid)
		}
	}
	mb := race("Memory (PSS) of asb's processes", "MB", 3, contender{"idle", still("idle")},
		contender{"2,000 quiet connections", still("quiet")})
	atMost("idle, MB", mb["idle"], 50)
	atMost("2,000 quiet connections, MB", mb["2,000 quiet connections"], 150)

	p, input := begin(w, "long")
	first, peak, done := megabytes(t, p.Process.Pid), 0.0, make(chan harness.Result)
	fmt.Fprintln(input)
	go func() { done <- p.Wait() }()
	for {
		select {
		case <-time.After(200 * time.Millisecond):
			peak = max(peak, megabytes(t, p.Process.Pid))
		case result := <-done:
			result.OK()
			fmt.Printf("  after 1 GB: %.1f MB; the peak during 10 GB more: %.1f MB\n", first, peak)
			atMost("peak / after 1 GB", peak/first, 1.25)
			return
		}
	}
}

// begin starts a client under asb and waits until it is ready.
func begin(w *harness.World, job string) (*harness.Process, io.WriteCloser) {
	argv := connectedAsb(client(job)...)
	cmd := w.Command(argv[0], argv[1:]...)
	input, err := cmd.StdinPipe()
	harness.Must(w.T, err)
	output, err := cmd.StdoutPipe()
	harness.Must(w.T, err)
	p := w.Start(cmd)
	if !bufio.NewScanner(output).Scan() {
		p.Wait().OK()
	}
	return p, input
}

// megabytes adds up pid and its descendants, apart from the client.
func megabytes(t *testing.T, pid int) float64 {
	children := map[string][]string{}
	statuses, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, path := range statuses {
		if status, _ := os.ReadFile(path); field(status, "Name:") != filepath.Base(harness.TestBinary()) {
			children[field(status, "PPid:")] = append(children[field(status, "PPid:")], field(status, "Pid:"))
		}
	}
	var total float64
	for queue := []string{strconv.Itoa(pid)}; len(queue) > 0; queue = append(queue[1:], children[queue[0]]...) {
		rollup, err := os.ReadFile("/proc/" + queue[0] + "/smaps_rollup")
		if os.IsPermission(err) {
			t.Error(err)
		}
		kb, _ := strconv.ParseFloat(field(rollup, "Pss:"), 64)
		total += kb * 1024 / 1e6
	}
	return total
}

func field(table []byte, key string) string {
	for line := range strings.Lines(string(table)) {
		if fields := strings.Fields(line); len(fields) > 1 && fields[0] == key {
			return fields[1]
		}
	}
	return ""
}
