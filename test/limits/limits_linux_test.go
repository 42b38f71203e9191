package limits

import (
	"runtime"
	"strconv"
	"strings"
	"testing"

	"asb/internal/sandbox/limits"
	"asb/test/harness"
)

const killed = 128 + 9

func TestBurstOfForksIsStopped(t *testing.T) {
	probing(harness.New(t), "fork").OK().Prints(strconv.Itoa(burst))

	b := start(t, "--pids", "60")
	children, err := strconv.Atoi(strings.TrimSpace(b.probe("fork").OK().Stdout))
	if err != nil || children < 20 || children >= 60 {
		t.Errorf("%d children under a cap of 60 (%v)", children, err)
	}
	b.Asb("sh", "echo", "still here").OK().Prints("still here")
	if s := b.cap(limits.Pids, limits.Rlimit); s.Limit != 60 || s.Used < 1 || s.Used > 30 {
		t.Errorf("status says %+v", s)
	}
}

func TestExecHasAProcessCapByDefault(t *testing.T) {
	harness.New(t).Inside(`grep processes /proc/self/limits | tr -s ' '`).OK().Silent().Has("Max processes 2048 ")
}

func TestMemoryHogIsKilledAndTheUserIsTold(t *testing.T) {
	w := harness.New(t)
	probing(w, "use", "--memory", "512m").OK().Silent()
	probing(w, "reserve", "--memory", "96m").OK().Silent()
	for _, job := range []string{"hog", "hog-shared"} {
		probing(w, job, "--memory", "96m").Exits(killed).Has("out of memory", "--memory 192m")
	}
}

func TestSandboxOutlivesAMemoryHog(t *testing.T) {
	b := start(t, "--memory", "96m")
	bystander := b.Start(
		b.Command(harness.Binary(), "sh", "sh", "-c", "touch up; until [ -e done ]; do sleep 0.1; done"),
	)
	b.Await("up")
	b.probe("hog").Exits(killed).Has("out of memory")
	b.Asb("sh", "sh", "-c", "kill -9 $$").Exits(killed).Lacks("out of memory")
	if s := b.cap(limits.Memory, limits.Watchdog); s.Limit != 96<<20 || s.Used <= 0 || s.Used > s.Limit {
		t.Errorf("status says %+v", s)
	}
	b.Asb("sh", "touch", "done").OK()
	bystander.Wait().OK()
}

func TestPagesSharedAfterForkCountOnce(t *testing.T) {
	harness.Need(t, "python3")
	const program = `
import os, time
data = b"x" * (80 << 20)
for _ in range(4):
    if os.fork() == 0:
        time.sleep(0.5)
        os._exit(0)
print([os.wait()[1] for _ in range(4)])`
	harness.New(t).Asb("exec", "--memory", "200m", "--", "python3", "-c", program).OK().Silent().Prints("[0, 0, 0, 0]")
}

func TestCPUCapCannotBeWidened(t *testing.T) {
	if runtime.NumCPU() < 2 {
		harness.Skip(t, "one CPU cannot show a cap of one")
	}
	if r := probing(harness.New(t), "widen").OK(); r.Stdout == "1\n" {
		t.Fatal("one CPU without a cap")
	}
	b := start(t, "--cpus", "1")
	if b.cap(limits.CPUs, limits.Affinity).Mechanism == limits.Affinity {
		b.probe("widen").OK().Prints("1")
		return
	}
	const ownLimit = `/sys/fs/cgroup/$(cut -d: -f3 /proc/self/cgroup)/cpu.max`
	b.Asb("sh", "sh", "-c", "echo max > "+ownLimit).Fails()
	b.Host(`cat $(find /sys/fs/cgroup -path '*/asb-[0-9]*/cpu.max')`).Has("100000 100000")
}

func TestStartHasDefaultCaps(t *testing.T) {
	b := start(t)
	got := [3]float64{
		b.cap(limits.CPUs, limits.Affinity, limits.Hardware).Limit,
		b.cap(limits.Memory, limits.Watchdog).Limit,
		b.cap(limits.Pids, limits.Rlimit).Limit,
	}
	if got != [3]float64{4, 16 << 30, 2048} {
		t.Errorf("got %v", got)
	}
}

func TestBadLimitRunsNothing(t *testing.T) {
	w := harness.New(t)
	for flag, value := range map[string]string{"--memory": "lots", "--cpus": "-1", "--pids": "1.5"} {
		w.Inside("touch ran", flag, value).Exits(125).Has(flag)
	}
	if w.Exists("ran") {
		t.Fatal("the command ran")
	}
}
