package inside

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"asb/internal/hint"
	"asb/internal/lend/exposure"
	"asb/internal/plan"
	"asb/internal/wire"
)

const (
	pasteLasts    = 2 * time.Second
	readsPerPaste = 8 // an agent lists the types, and tries a few with each program
	maxImage      = 32 << 20
	pasteTimeout  = 5 * time.Second // for the host's program, and again for the command to take the image
	listTypes     = "TARGETS"
)

func imageTypes() []string {
	return []string{"image/png", "image/jpeg", "image/gif", "image/webp", "image/bmp"}
}

// Paste is what xclip and wl-paste do inside a sandbox. It takes the arguments of either.
func (h Here) Paste(args []string, out io.Writer) error {
	conn, err := h.dial(plan.PasteSocket)
	if err != nil {
		return err
	}
	defer conn.Close()
	_, _ = io.WriteString(conn, wantedType(args)) // the reply says why not
	_ = conn.CloseWrite()
	reply, err := io.ReadAll(conn)
	data, given := bytes.CutPrefix(reply, []byte{0})
	if err != nil || !given {
		return errors.Join(err, fmt.Errorf("the clipboard: %s", reply))
	}
	_, err = out.Write(data)
	return err
}

// wantedType returns "" for a program that is asked to copy, or to paste text.
func wantedType(args []string) (wanted string) {
	reads := strings.HasSuffix(args[0], "wl-paste")
	for _, arg := range args[1:] {
		kind := strings.TrimPrefix(strings.TrimPrefix(arg, "--type="), "-t")
		switch {
		case arg == "-o", arg == "-out":
			reads = true
		case arg == "-l", arg == "--list-types", arg == listTypes:
			wanted = listTypes
		case kind == "image":
			wanted = "image/png"
		case strings.HasPrefix(kind, "image/"):
			wanted = kind
		}
	}
	if !reads {
		return ""
	}
	return wanted
}

// A PasteWindow is the time after the user's paste key in which the clipboard can be read.
type PasteWindow struct {
	mu      sync.Mutex
	pressed time.Time
	reads   int
}

// Open is called when the user presses the paste key.
func (w *PasteWindow) Open() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.pressed, w.reads = time.Now(), 0
}

func (w *PasteWindow) admits(now time.Time) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.reads++
	return now.Sub(w.pressed) <= pasteLasts && w.reads <= readsPerPaste
}

// ServeClipboard takes one request at a time. It gives out an image, or the image types on offer,
// and nothing else; and it starts no program unless the user has just pressed the paste key.
func (s *Server) ServeClipboard(listener net.Listener) {
	for conn := range wire.Clients(listener) {
		_ = conn.SetDeadline(time.Now().Add(clientTimeout))
		wanted, _ := io.ReadAll(io.LimitReader(conn, 64))
		data, err := s.pasted(string(wanted))
		reply := append([]byte{0}, data...)
		if err != nil {
			reply = []byte(err.Error())
		}
		_ = conn.SetDeadline(time.Now().Add(pasteTimeout))
		_, _ = conn.Write(reply) // the command has gone
		conn.Close()
	}
}

func (s *Server) pasted(wanted string) ([]byte, error) {
	if wanted != listTypes && !slices.Contains(imageTypes(), wanted) {
		return nil, errors.New("a sandbox can only read an image from it")
	}
	if !s.Paste.admits(time.Now()) {
		return nil, errors.New("it can be read only just after the user has pressed Ctrl-V")
	}
	data, err := s.readClipboard(wanted)
	switch {
	case err != nil:
		s.Notify(hint.Notice{Warning: true, Text: "cannot paste an image: " + err.Error()})
		return nil, errors.New("it cannot be read")
	case wanted == listTypes:
		missing := func(kind string) bool { return !slices.Contains(strings.Fields(string(data)), kind) }
		offered := slices.DeleteFunc(imageTypes(), missing)
		return []byte(strings.Join(append(offered, ""), "\n")), nil
	case !isImage(data, wanted): // some programs answer with their text, whatever is asked for
		return nil, errors.New("it holds no " + wanted)
	}
	return data, nil
}

// isImage also wants a byte that text lacks, since text can begin with BM or GIF89a.
func isImage(data []byte, kind string) bool {
	return http.DetectContentType(data) == kind && bytes.IndexByte(data, 0) >= 0
}

func (s *Server) readClipboard(kind string) ([]byte, error) {
	argv := []string{"xclip", "-selection", "clipboard", "-t", kind, "-o"}
	if os.Getenv("WAYLAND_DISPLAY") != "" {
		argv = []string{"wl-paste", "--no-newline", "--type", kind}
		if kind == listTypes {
			argv = []string{"wl-paste", "--list-types"}
		}
	}
	now := s.Plan()
	cmd, err := exposure.Read(s.State, now.Lent.Roots...).Command(argv[0], argv[1:]...)
	if err != nil {
		return nil, err
	}
	data, err := exposure.Output(cmd, maxImage, pasteTimeout)
	if errors.As(err, new(*exec.ExitError)) {
		return nil, nil // which is how both say that there is nothing of the kind
	}
	return data, err
}
