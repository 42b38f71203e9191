package review_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// BenchmarkCopy compares the first and second asb run -- true with cp -a, on 50,000 files of up to
// 8 KiB in 2,500 directories, 40,000 of them ignored. It reports medians of the ratios within a round.
// Nothing is deleted between rounds, as ext4 is slow to reuse inodes that were just freed.
func BenchmarkCopy(b *testing.B) {
	w := plain(b, "echo node_modules > .gitignore")
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 50_000 {
		top := []string{"src", "node_modules"}[min(i/10_000, 1)]
		w.Write(fmt.Sprintf("%s/p%d/d%d/f%d.js", top, i/500, i/20, i), strings.Repeat("x", random.IntN(8<<10)))
	}
	timed := func(script string) (wall, cpu float64) {
		unix.Sync()
		start, cmd := time.Now(), w.Command("sh", "-c", script)
		w.Run(cmd).OK()
		return time.Since(start).Seconds(), (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
	}
	results := map[string][]float64{}
	for round := 0; b.Loop(); round++ {
		run := fmt.Sprintf("XDG_STATE_HOME=~/state%d exec asb run -- true", round)
		cp, cpCPU := timed(fmt.Sprintf("exec cp -a . ~/copy%d", round))
		results["s/cp"] = append(results["s/cp"], cp)
		for _, name := range []string{"first", "second"} {
			wall, cpu := timed(run)
			results[name+"/cp"] = append(results[name+"/cp"], wall/cp)
			results[name+"-cpu/cp"] = append(results[name+"-cpu/cp"], cpu/cpCPU)
		}
	}
	for unit, values := range results {
		slices.Sort(values)
		b.Logf("%s: %.2f", unit, values)
		b.ReportMetric(values[len(values)/2], unit)
	}
	b.ReportMetric(0, "ns/op")
}

// BenchmarkLargeFile reports the peak memory of copying, changing, diffing and applying one file.
func BenchmarkLargeFile(b *testing.B) {
	for _, mib := range []int{8, 512} {
		b.Run(fmt.Sprint(mib, "MiB"), func(b *testing.B) {
			w := plain(b, fmt.Sprintf("yes | head -c %d > large", mib<<20))
			for b.Loop() {
				cmd := w.Command("sh", "-ec", "asb run -- sh -c 'echo >> large'; asb diff > /dev/null; asb apply --yes")
				w.Run(cmd).OK()
				b.ReportMetric(float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss), "maxrss")
			}
		})
	}
}
