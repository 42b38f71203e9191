package exposure

import (
	"fmt"
	"io"
	"os/exec"
	"time"
)

// Output runs cmd and returns what it prints. It ends a program that prints more than limit bytes,
// or that outlasts timeout.
func Output(cmd *exec.Cmd, limit int, timeout time.Duration) ([]byte, error) {
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	end := func() {
		_ = cmd.Process.Kill()
		stdout.Close()
	}
	timer := time.AfterFunc(timeout, end)
	data, _ := io.ReadAll(io.LimitReader(stdout, int64(limit)+1))
	if len(data) > limit {
		end()
	}
	err = cmd.Wait()
	switch {
	case !timer.Stop():
		return nil, fmt.Errorf("it did not end within %s", timeout)
	case len(data) > limit:
		return nil, fmt.Errorf("it printed more than %d bytes", limit)
	}
	return data, err
}
