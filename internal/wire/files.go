package wire

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"asb/internal/hint"
)

// CloseAll closes the files.
func CloseAll(files []*os.File) {
	for _, f := range files {
		f.Close()
	}
}

// rightsOf avoids File.Fd, which would switch a socket to blocking mode for every holder.
func rightsOf(files []*os.File) ([]byte, error) {
	if len(files) == 0 {
		return nil, nil
	}
	fds := make([]int, len(files))
	for i, f := range files {
		raw, err := f.SyscallConn()
		if err != nil {
			return nil, err
		}
		if err := raw.Control(func(fd uintptr) { fds[i] = int(fd) }); err != nil {
			return nil, err
		}
	}
	return unix.UnixRights(fds...), nil
}

func filesOf(oob []byte) (files []*os.File) {
	messages, _ := unix.ParseSocketControlMessage(oob)
	for _, message := range messages {
		fds, _ := unix.ParseUnixRights(&message)
		for _, fd := range fds {
			files = append(files, os.NewFile(uintptr(fd), "received"))
		}
	}
	return files
}

// A Failure is an error, with its hints, in a form that can be sent.
type Failure struct {
	Text  string
	Hints []string
}

// Fail returns err as a Failure, or nil.
func Fail(err error) *Failure {
	if err == nil {
		return nil
	}
	return &Failure{err.Error(), hint.Of(err)}
}

// Err undoes Fail.
func (f *Failure) Err() error {
	if f == nil {
		return nil
	}
	err := errors.New(f.Text)
	for _, h := range f.Hints {
		err = hint.With(err, "%s", h)
	}
	return err
}
