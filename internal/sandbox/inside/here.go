// Package inside holds both ends of what an asb in a sandbox says to the one outside: a URL to open,
// an image to paste, a question about the sandbox, and a request for more. Here is the client, and
// Server the end outside. Nothing that arrives widens the sandbox without the user's word.
package inside

import (
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"asb/internal/plan"
)

// Here is the sandbox that this process runs in, by the directory of its sockets.
type Here string

// Enclosing returns the sandbox that this process runs in, or "". On Linux it goes by no variable,
// since a build tool may clear those. On macOS asb's directory moves, and PATH leads to it.
func Enclosing() Here {
	bins := []string{plan.Bin}
	if runtime.GOOS == string(plan.Darwin) {
		bins = append(filepath.SplitList(os.Getenv("PATH")), filepath.Dir(os.Args[0]))
	}
	for _, bin := range bins {
		top, ours := strings.CutSuffix(bin, plan.Bin)
		if _, err := os.Lstat(top + plan.OpenSocket); ours && err == nil {
			return Here(top + plan.SocketDir)
		}
	}
	return ""
}

func (h Here) dial(socket string) (*net.UnixConn, error) {
	return net.DialUnix("unix", nil, &net.UnixAddr{Net: "unix", Name: filepath.Join(string(h), filepath.Base(socket))})
}
