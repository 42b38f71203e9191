package review_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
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
	w.fill(func(i int) string { return []string{"src", "node_modules"}[min(i/10_000, 1)] })
	results := map[string][]float64{}
	for round := 0; b.Loop(); round++ {
		run := fmt.Sprintf("XDG_STATE_HOME=~/state%d exec asb run -- true", round)
		cp, cpCPU := w.timed(fmt.Sprintf("exec cp -a . ~/copy%d", round))
		results["s/cp"] = append(results["s/cp"], cp)
		for _, name := range []string{"first", "second"} {
			wall, cpu := w.timed(run)
			results[name+"/cp"] = append(results[name+"/cp"], wall/cp)
			results[name+"-cpu/cp"] = append(results[name+"-cpu/cp"], cpu/cpCPU)
		}
	}
	reportMedians(b, results)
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

// BenchmarkSnapshot compares with cp -a what a later snapshot adds to asb exec, on 50,000 files none
// of which is ignored, with a command that rewrites ten. It reports medians, and the disk's growth.
func BenchmarkSnapshot(b *testing.B) {
	w := plain(b, "")
	w.fill(func(int) string { return "src" })
	const command = `-- sh -c 'for f in src/p0/d0/f?.js; do echo $0 >> $f; done'`
	used := func() float64 {
		kib, _ := strconv.ParseFloat(strings.Fields(w.sh("du -sk ~/.local/state").Stdout)[0], 64)
		return kib
	}
	w.timed("exec asb exec --snapshot -- true")
	results := map[string][]float64{}
	for round := 0; b.Loop(); round++ {
		before := used()
		cp, cpCPU := w.timed(fmt.Sprintf("exec cp -a . ~/copy%d", round))
		with, withCPU := w.timed("exec asb exec --snapshot " + command)
		without, withoutCPU := w.timed("exec asb exec --snapshot=false " + command)
		for unit, value := range map[string]float64{
			"s/cp": cp, "added/cp": (with - without) / cp, "added-cpu/cp": (withCPU - withoutCPU) / cpCPU,
			"KiB-added": used() - before,
		} {
			results[unit] = append(results[unit], value)
		}
	}
	reportMedians(b, results)
}

// fill writes 50,000 files of up to 8 KiB, each under the directory that top names.
func (w world) fill(top func(file int) string) {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 50_000 {
		w.Write(fmt.Sprintf("%s/p%d/d%d/f%d.js", top(i), i/500, i/20, i), strings.Repeat("x", random.IntN(8<<10)))
	}
}

func (w world) timed(script string) (wall, cpu float64) {
	unix.Sync()
	start, cmd := time.Now(), w.Command("sh", "-c", script)
	w.Run(cmd).OK()
	return time.Since(start).Seconds(), (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
}

func reportMedians(b *testing.B, results map[string][]float64) {
	for unit, values := range results {
		slices.Sort(values)
		b.Logf("%s: %.2f", unit, values)
		b.ReportMetric(values[len(values)/2], unit)
	}
	b.ReportMetric(0, "ns/op")
}
