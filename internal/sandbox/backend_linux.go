package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"

	"asb/internal/hint"
	"asb/internal/plan"
	"asb/internal/sandbox/ports"
	"asb/internal/sandbox/procfs"
	"asb/internal/store"
	"asb/netns"
	"asb/runtime"
	"asb/seccomp"
)

type linux struct {
	*runtime.Container
	*ports.Tables
	pid     int
	handler netns.Handler
	stack   *netns.Stack
	looked  func(path string)
}

func newBackend() (backend, error) {
	container, err := runtime.New()
	if err != nil {
		return nil, err
	}
	return &linux{Container: container, Tables: &ports.Tables{Socket: container.Socket}}, nil
}

func (b *linux) begin(state store.Dir, supervisor *os.File) {
	if os.MkdirAll(state.Stage(), 0o700) == nil { // else start says why
		b.Begin(runtime.Options{Stage: state.Stage(), Supervisor: supervisor})
	}
}

func (b *linux) start(p plan.Plan, o backendOptions) (_ int, err error) {
	stage := o.state.Stage()
	if err := os.MkdirAll(stage, 0o700); err != nil {
		return 0, err
	}
	if handler := o.network.handler(); handler != nil {
		b.handler = handler
	}
	if p.Commands.Trace {
		b.looked = o.looked
	}
	written := make(chan error, 1)
	go func() { written <- o.network.roots.write() }()
	b.pid, err = b.Start(p, runtime.Options{
		Stage: stage, Scratch: o.scratch, Supervisor: o.supervisor, Linked: b.handler != nil,
		Restored: func(r runtime.Restored) {
			const restored = "%s was replaced or created, and is protected again after a moment's gap (%s)"
			o.notify(hint.Notice{Text: fmt.Sprintf(restored, r.Path, r.Reason)})
		},
	})
	return b.pid, cmp.Or(err, <-written)
}

func (b *linux) ready() error {
	link, err := b.Ready()
	if err != nil || b.handler == nil {
		return err
	}
	if b.stack, err = netns.Serve(link, b.handler); err != nil {
		return err
	}
	if _, err := os.Lstat("/etc/resolv.conf"); err != nil {
		return b.resolveOnLoopback()
	}
	return nil
}

// resolveOnLoopback answers where resolvers look when there is no resolv.conf to cover.
func (b *linux) resolveOnLoopback() error {
	conn, err := b.ListenPacket(53)
	if err != nil {
		return err
	}
	const resolvers = 8
	for range resolvers {
		go func() {
			for buf := make([]byte, 1500); ; {
				n, from, err := conn.ReadFrom(buf)
				if errors.Is(err, net.ErrClosed) {
					return
				}
				if err != nil {
					continue // it was about one datagram
				}
				if reply := b.handler.Resolve(context.Background(), buf[:n]); reply != nil {
					_, _ = conn.WriteTo(reply, from)
				}
			}
		}()
	}
	go func() {
		<-b.Done()
		conn.Close()
	}()
	return nil
}

func (b *linux) root() string { return fmt.Sprintf("/proc/%d/root", b.pid) }

func (b *linux) listenUnix(path string) (net.Listener, error) {
	return b.ListenUnix(filepath.Base(path))
}

func (b *linux) watchExec(listener *os.File, admit func(int, string, []string) bool) {
	seccomp.Watch(listener, admit, b.looked)
}

func (b *linux) commandLines() [][]string {
	procs, err := procfs.Open(b.pid)
	if err != nil {
		return nil // the sandbox has ended
	}
	defer procs.Close()
	return procs.CommandLines()
}

func (b *linux) protections(abi int) []Protection {
	landlock := Protection{Name: "landlock", Detail: fmt.Sprint("ABI ", abi)}
	if abi == 0 {
		landlock = Protection{Name: "landlock", Skipped: "the kernel has no Landlock ABI 2"}
	}
	return []Protection{
		{Name: "namespaces", Detail: "user, mount, PID, IPC, UTS, network"},
		{Name: "seccomp", Detail: "allowlist"},
		landlock,
	}
}

func (b *linux) done() <-chan struct{} { return b.Done() }

func (b *linux) lastWords() string { return b.LastWords() }

func (b *linux) close() error {
	err := b.Close()
	if b.stack != nil {
		b.stack.Close()
		b.stack = nil
	}
	return err
}
