package main

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"

	"asb/internal/lend/exposure"
	"asb/internal/store"
	"asb/internal/text"
)

// paged sends what write produces through the user's pager, if out is a terminal and there is one.
func paged(out stream, write func(io.Writer) error) error {
	if !out.terminal {
		return buffered(out, write)
	}
	pager, err := pagerCommand()
	if err != nil {
		if !errors.Is(err, exec.ErrNotFound) {
			newConsole().warnf("no pager: %s", err)
		}
		return buffered(out, write)
	}
	pager.Stdout, pager.Stderr = out.File, os.Stderr
	in, err := pager.StdinPipe()
	if err != nil {
		return err
	}
	if err := pager.Start(); err != nil {
		return fmt.Errorf("start the pager: %w", err)
	}
	signal.Ignore(os.Interrupt) // Ctrl-C is the pager's
	err = buffered(in, write)
	in.Close()
	if waitErr := pager.Wait(); waitErr != nil {
		return fmt.Errorf("the pager %s: %w", pager.Args[len(pager.Args)-1], waitErr)
	}
	if errors.Is(err, syscall.EPIPE) {
		return nil // the user has read enough
	}
	return err
}

// pagerCommand passes over a program that a sandbox could have written, as PATH may lead into a project.
func pagerCommand() (cmd *exec.Cmd, err error) {
	state, err := store.Open()
	if err != nil {
		return nil, err
	}
	switch pager, set := os.LookupEnv("PAGER"); {
	case !set:
		cmd, err = exposure.Read(state).Command("less")
	case pager == "":
		err = exec.ErrNotFound
	default:
		cmd, err = exposure.Read(state).Shell(pager)
	}
	if err == nil {
		cmd.Env = append(cmd.Env, "LESS=-R "+cmp.Or(os.Getenv("LESS"), "-FX")) // -R lets colour through
	}
	return cmd, err
}

func buffered(w io.Writer, write func(io.Writer) error) error {
	buf := bufio.NewWriter(w)
	if err := write(buf); err != nil {
		return err
	}
	return buf.Flush()
}

// A patchPainter colours the lines of a patch, and escapes their control characters.
type patchPainter struct {
	to      io.Writer
	style   stream
	partial []byte
	inHunk  bool
}

func (p *patchPainter) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		p.partial = append(p.partial, piece...)
		if line, whole := bytes.CutSuffix(p.partial, []byte("\n")); whole {
			if _, err := fmt.Fprintln(p.to, p.paint(string(line))); err != nil {
				return 0, err
			}
			p.partial = p.partial[:0]
		}
	}
	return len(data), nil
}

func (p *patchPainter) paint(line string) string {
	switch {
	case strings.HasPrefix(line, "@@"):
		p.inHunk = true
		return p.style.paint(cyan, line)
	case strings.HasPrefix(line, "diff ") || !p.inHunk:
		p.inHunk = false
		return p.style.paint(bold, line)
	case strings.HasPrefix(line, "+"):
		return p.style.paint(green, line)
	case strings.HasPrefix(line, "-"):
		return p.style.paint(red, line)
	}
	return text.Safe(line)
}
