package wire

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"
)

type message struct{ Args []string }

func pair(t *testing.T) (*Conn[message, message], *os.File) {
	t.Helper()
	conn, far, err := Open[message, message]()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close(); far.Close() })
	return conn, far
}

func TestBytesAndFilesArrive(t *testing.T) {
	near, farFile := pair(t)
	far, err := FromFile[message, message](farFile)
	if err != nil {
		t.Fatal(err)
	}
	r, w, _ := os.Pipe()
	long := strings.Repeat("\xff", 1<<20)
	go func() {
		_ = near.Send(message{[]string{long}}, w)
		w.Close()
		near.Close()
	}()
	got, files, err := far.Receive()
	if err != nil || got.Args[0] != long || len(files) != 1 {
		t.Fatalf("got %d files, %v", len(files), err)
	}
	_, _ = files[0].WriteString("through")
	CloseAll(files)
	if data, _ := io.ReadAll(r); string(data) != "through" {
		t.Errorf("the pipe carried %q", data)
	}
	if _, _, err := far.Receive(); !errors.Is(err, io.EOF) {
		t.Errorf("after the hang-up: %v", err)
	}
}

func TestOversizedFrameIsRefused(t *testing.T) {
	conn, far := pair(t)
	_, _ = far.Write([]byte{0xff, 0xff, 0xff, 0xff})
	if _, _, err := conn.Receive(); err == nil || !strings.Contains(err.Error(), "over the limit") {
		t.Errorf("got %v", err)
	}
}

func FuzzReceive(f *testing.F) {
	f.Add([]byte("\x00\x00\x00\x03abc"))
	f.Fuzz(func(t *testing.T, junk []byte) {
		conn, far := pair(t)
		go func() { _, _ = far.Write(junk); far.Close() }()
		for range len(junk) + 1 {
			if _, _, err := conn.Receive(); err != nil {
				return
			}
		}
		t.Error("more messages than bytes")
	})
}
