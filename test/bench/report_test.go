//go:build bench && linux

package bench

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"asb/test/harness"
)

// A contender takes one sample.
type contender struct {
	name   string
	sample func() float64
}

// race samples the contenders in turn, after one round to warm up, so that a change in the
// machine's load hits them alike. It prints and returns their medians.
func race(title, unit string, rounds int, contenders ...contender) map[string]float64 {
	samples := map[string][]float64{}
	for round := range rounds + 1 {
		for i := range contenders {
			c := contenders[(i+round)%len(contenders)]
			if value := c.sample(); round > 0 {
				samples[c.name] = append(samples[c.name], value)
			}
		}
	}
	fmt.Printf("\n%s: median of %d (least to most)\n", title, rounds)
	medians := map[string]float64{}
	for _, c := range contenders {
		sorted := slices.Sorted(slices.Values(samples[c.name]))
		medians[c.name] = (sorted[(rounds-1)/2] + sorted[rounds/2]) / 2
		fmt.Printf("  %-36s %9.1f %-4s (%.1f to %.1f)\n", c.name, medians[c.name], unit, sorted[0], sorted[rounds-1])
	}
	return medians
}

func atMost(what string, value, target float64) {
	verdict(what, value, "at most", target, value <= target)
}
func atLeast(what string, value, target float64) {
	verdict(what, value, "at least", target, value >= target)
}

func verdict(what string, value float64, bound string, target float64, met bool) {
	word := "MISSED"
	if met {
		word = "met"
	}
	fmt.Printf("  %-36s %9.3f      target %s %g: %s\n", what, value, bound, target, word)
}

// timed is the wall time of a command, in milliseconds.
func timed(w *harness.World, name string, argv ...string) contender {
	return contender{name, func() float64 {
		cmd := w.Command(argv[0], argv[1:]...)
		began := time.Now()
		w.Run(cmd).OK()
		return time.Since(began).Seconds() * 1000
	}}
}

// spent is the CPU time of a command and of the children that it waits for, in milliseconds.
func spent(w *harness.World, name string, argv ...string) contender {
	return contender{name, func() float64 {
		cmd := w.Command(argv[0], argv[1:]...)
		w.Run(cmd).OK()
		return (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds() * 1000
	}}
}

// peak is the most resident memory of a command, or of a child that it waits for, in MiB. A child of
// the test's own would inherit the test's peak.
func peak(w *harness.World, name string, argv ...string) contender {
	return contender{name, func() float64 {
		w.Run(w.Command("time", append([]string{"-f", "%M", "-o", w.Path("~/peak")}, argv...)...)).OK()
		return number(w.T, w.Read("~/peak")) / 1024
	}}
}

// reported is the figure that a command prints.
func reported(w *harness.World, name string, argv ...string) contender {
	return contender{name, func() float64 { return number(w.T, w.Run(w.Command(argv[0], argv[1:]...)).OK().Stdout) }}
}

// after runs reset, untimed, before each sample.
func (c contender) after(reset func()) contender {
	return contender{c.name, func() float64 { reset(); return c.sample() }}
}

func number(t testing.TB, text string) float64 {
	value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	harness.Must(t, err)
	return value
}
