package sandbox

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"asb/internal/hint"
	"asb/internal/sandbox/salvage"
	"asb/internal/wire/protocol"
)

// namedPipes returns the descriptors that asb has inherited, that are pipes, and that a command line
// names, as a shell does for <(…). It guarantees that no other passes: through a file, a directory or a
// socket a command could reach what is out of view.
func namedPipes(argv []string, notify func(hint.Notice)) (fds []int, err error) {
	for _, word := range salvage.Words(argv) {
		fd, named := descriptorIn(word)
		if !named || !inherited(fd) || slices.Contains(fds, fd) {
			continue
		}
		var stat unix.Stat_t
		if unix.Fstat(fd, &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFIFO {
			fds = append(fds, fd)
			continue
		}
		notify(hint.Notice{
			Text: fmt.Sprintf("the command names descriptor %d, which is no pipe and so stays outside", fd),
			Hint: "give it on standard input, or through a pipe: <(cat FILE)",
		})
	}
	if len(fds) > protocol.MaxPipes {
		return nil, fmt.Errorf("the command names %d pipes, and the limit is %d", len(fds), protocol.MaxPipes)
	}
	return fds, nil
}

func descriptorIn(word string) (fd int, named bool) {
	word = strings.TrimPrefix(word, "@") // as curl and compilers take a file
	for _, dir := range []string{"/dev/fd/", "/proc/self/fd/"} {
		if number, ok := strings.CutPrefix(word, dir); ok {
			fd, err := strconv.Atoi(number)
			return fd, err == nil && fd > unix.Stderr
		}
	}
	return 0, false
}

// inherited tells the caller's descriptors from asb's own, which all close on exec.
func inherited(fd int) bool {
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
	return err == nil && flags&unix.FD_CLOEXEC == 0
}

// pipeFiles takes the descriptors over. They are to be closed once they are sent, so that the far end of
// each learns when the command is done with it.
func pipeFiles(fds []int) (files []*os.File) {
	for _, fd := range fds {
		files = append(files, os.NewFile(uintptr(fd), "pipe"))
	}
	return files
}
