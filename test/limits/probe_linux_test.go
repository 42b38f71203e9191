package limits

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"asb/test/harness"
)

const (
	burst   = 150 // processes
	hogSize = 256 << 20
)

// probe does a bounded amount of what a cap is for.
func probe(job string) error {
	switch job {
	case "fork":
		return fork()
	case "hog": // and wait to be killed
		return hold(unix.MAP_PRIVATE, harness.Patience/2)
	case "hog-shared":
		return hold(unix.MAP_SHARED, harness.Patience/2)
	case "use":
		return hold(unix.MAP_PRIVATE, 300*time.Millisecond)
	case "reserve":
		_, err := unix.Mmap(-1, 0, 16*hogSize, unix.PROT_READ|unix.PROT_WRITE,
			unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
		time.Sleep(300 * time.Millisecond)
		return err
	case "widen":
		return widen()
	}
	return errors.New("no such probe")
}

// fork tries to lift the cap, and prints how many children it could have at once.
func fork() error {
	_ = unix.Setrlimit(unix.RLIMIT_NPROC, &unix.Rlimit{Cur: 10 * burst, Max: 10 * burst})
	runtime.GOMAXPROCS(1) // a Go program dies if it cannot have another thread
	var children []*exec.Cmd
	for range burst {
		if child := exec.Command("sleep", "600"); child.Start() == nil {
			children = append(children, child)
		}
	}
	for _, child := range children {
		_ = child.Process.Kill()
		_ = child.Wait()
	}
	fmt.Println(len(children))
	return nil
}

func hold(sharing int, d time.Duration) error {
	memory, err := unix.Mmap(-1, 0, hogSize, unix.PROT_READ|unix.PROT_WRITE, sharing|unix.MAP_ANON)
	for i := 0; i < len(memory); i += os.Getpagesize() {
		memory[i] = 1
	}
	time.Sleep(d)
	return err
}

// widen asks for every CPU, and prints how many it has then.
func widen() error {
	runtime.LockOSThread()
	var set unix.CPUSet
	set.Fill()
	_ = unix.SchedSetaffinity(0, &set)
	set.Zero()
	err := unix.SchedGetaffinity(0, &set)
	fmt.Println(set.Count())
	return err
}
