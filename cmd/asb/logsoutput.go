package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"asb/internal/hint"
	"asb/internal/store"
	"asb/internal/text"
)

func (o logsOptions) showOutput(ctx context.Context, con *console, state store.Dir) error {
	remote, err := newSite(con).Sandboxes().LongLived(o.name)
	if err != nil {
		return err
	}
	name := remote.Name
	tail := outputTail{path: state.Output(name)}
	if err := tail.open(); errors.Is(err, os.ErrNotExist) {
		return hint.With(fmt.Errorf("no output is kept for a sandbox named %s", name),
			"asb keeps that of a started command: asb start --name %s -- CMD", text.Quote(name))
	} else if err != nil {
		return err
	}
	defer func() { tail.file.Close() }()
	return o.repeat(ctx, func() error { return tail.copyTo(con.out) })
}

// An outputTail keeps its place in a file that may be cut short or replaced.
type outputTail struct {
	path string
	file *os.File
}

func (t *outputTail) open() error {
	f, err := os.Open(t.path)
	if err != nil {
		return err
	}
	if t.file != nil {
		t.file.Close()
	}
	t.file = f
	return nil
}

func (t *outputTail) copyTo(out stream) error {
	stale := t.stale()
	if err := copyOutput(out, t.file); err != nil || !stale || t.open() != nil {
		return err
	}
	return copyOutput(out, t.file)
}

func (t *outputTail) stale() bool {
	open, openErr := t.file.Stat()
	named, namedErr := os.Stat(t.path)
	at, seekErr := t.file.Seek(0, io.SeekCurrent)
	return errors.Join(openErr, namedErr, seekErr) == nil && (!os.SameFile(open, named) || named.Size() < at)
}

// copyOutput escapes what a terminal would act on. Anything else gets the bytes as they are.
func copyOutput(out stream, from io.Reader) error {
	if !out.terminal {
		_, err := io.Copy(out, from)
		return err
	}
	for lines := bufio.NewReader(from); ; {
		line, err := lines.ReadString('\n')
		if body, whole := strings.CutSuffix(line, "\n"); whole {
			out.linef("%s", strings.TrimSuffix(body, "\r"))
		} else {
			fmt.Fprint(out, text.Safe(line))
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
