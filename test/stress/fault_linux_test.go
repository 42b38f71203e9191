package stress

import (
	"errors"
	"os"
	"regexp"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"asb/test/harness"
)

// TestKill hits asb alone in every other round, and in the rest all that it has started too.
func TestKill(t *testing.T) {
	for _, s := range scenarios() {
		t.Run(s.name, func(t *testing.T) {
			w, random := newWorld(t), seeded()
			var span time.Duration
			s.play(w, 0, func(args []string) harness.Result {
				defer func(start time.Time) { span = time.Since(start) }(time.Now())
				return w.Asb(args...).OK()
			})
			want, kills, rounds := scale(2, 200), 0, 0
			for kills < want && rounds < 50*want {
				rounds++
				hit := s.play(w, rounds, func(args []string) harness.Result {
					return killAfter(w, time.Duration(random.Float64()*float64(span)), rounds%2 == 0, args)
				})
				// Keep the range of moments a little longer than the command, whatever the load.
				if hit.Status != 0 {
					kills, span = kills+1, span+span/20
				} else {
					span -= span / 5
				}
			}
			if t.Logf(
				"%d kills in %d rounds, at moments up to about %s",
				kills,
				rounds,
				span.Round(time.Millisecond),
			); kills < want {
				t.Errorf("want %d kills", want)
			}
			w.Asb("stop").OK()
			w.Host("ls -A ~/.local/state/asb/sandboxes").Prints("")
		})
	}
}

func killAfter(w *harness.World, delay time.Duration, everything bool, args []string) harness.Result {
	p := w.Start(w.Command(harness.Binary(), args...))
	time.Sleep(delay)
	victims := []int{p.Process.Pid}
	if everything {
		victims = descendants(os.Getpid())
	}
	killAll(victims)
	hit := p.Wait()
	if hit.Status != -1 {
		hit.OK()
	}
	if args[0] != "start" { // whose sandbox is meant to outlive it
		awaitNoProcess(w.T)
	}
	return hit
}

// TestFullDisk leaves one more block free in each round, until the command has had enough three
// times. So each of its writes in turn is the one that fails.
func TestFullDisk(t *testing.T) {
	cause := regexp.MustCompile(`(?i)no space left`)
	for _, s := range scenarios() {
		t.Run(s.name, func(t *testing.T) {
			t.Setenv("TMPDIR", smallDisk)
			w := newWorld(t)
			s.play(w, 0, func(args []string) harness.Result { return w.Asb(args...).OK() })
			rounds, failures := 0, 0
			for ; rounds < scale(2, 200) && rounds-failures < 3; rounds++ {
				hit := s.play(w, rounds+1, func(args []string) harness.Result {
					defer fill(t, rounds)()
					return w.Asb(args...)
				})
				if hit.Status != 0 {
					failures++
					if !cause.MatchString(hit.Lacks("panic").Stderr) {
						t.Errorf("with %d blocks free, exit %d does not name the cause: %s", rounds, hit.Status,
							hit.Stderr)
					}
				}
			}
			t.Logf("%d rounds on a full disk, of which %d failed for it", rounds, failures)
			if failures == 0 {
				t.Error("no write failed, so the disk was never full")
			}
		})
	}
}

// fill takes all but some blocks of the small disk, and returns how to give them back.
func fill(t *testing.T, free int) (release func()) {
	ballast, err := os.Create(smallDisk + "/ballast")
	harness.Must(t, err)
	defer ballast.Close()
	size, err := ballast.Write(make([]byte, 16<<20))
	if !errors.Is(err, unix.ENOSPC) {
		t.Fatalf("the disk did not fill: %v", err)
	}
	harness.Must(t, ballast.Truncate(int64(max(0, size-free*os.Getpagesize()))))
	return func() { harness.Must(t, os.Remove(ballast.Name())) }
}
