//go:build bench && linux

package bench

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"asb/internal/plan"
	"asb/test/harness"
	"asb/test/network/fixture"
)

const (
	streamSize  = 1 << 30
	longSize    = 10_000_000_000
	connections = 2000
	blockSize   = 256 << 10
)

// serve answers at serverURL until the test ends.
func serve(t *testing.T) *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /bytes/{size}", func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.ParseInt(r.PathValue("size"), 10, 64)
		w.Header().Set("Content-Length", r.PathValue("size"))
		pour(w, size)
	})
	mux.HandleFunc("PUT /sink", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, drain(r.Body)) })
	l, err := net.Listen("tcp", serverAddress+":8080")
	harness.Must(t, err)
	server := &http.Server{Handler: mux}
	go func() { _ = server.Serve(l) }()
	t.Cleanup(func() { server.Close() })
	return mux
}

// serveTLS also answers at publicURL, with an authority that npm and asb trust.
func serveTLS(w *harness.World, mux *http.ServeMux) {
	certificate, authority := fixture.Certificate(w.T, publicName)
	fixture.HTTP(w.T, serverAddress+":8443", mux, certificate)
	harness.Must(w.T, os.WriteFile(authorityFile(), []byte(authority), 0o644))
	w.Write("~/.npmrc", "cafile="+authorityFile()+"\n") // a variable would lose to a cafile of the system's
}

// authorityFile is where the client behind pasta, which is running already, finds it too.
func authorityFile() string { return filepath.Join(filepath.Dir(peersDir()), "work", "authority.pem") }

func pour(w io.Writer, size int64) {
	for block := make([]byte, min(size, blockSize)); size > 0; size -= blockSize {
		if _, err := w.Write(block[:min(size, blockSize)]); err != nil {
			return
		}
	}
}

func drain(r io.Reader) int64 {
	n, _ := io.CopyBuffer(struct{ io.Writer }{io.Discard}, r, make([]byte, blockSize))
	return n
}

func client(job string) []string { return []string{harness.TestBinary(), "client", job} }

// runClient is what runs in each sandbox. It times itself, so start-up is left out, and it uses a
// proxy where the sandbox sets one.
func runClient(job string) error {
	input := bufio.NewScanner(os.Stdin)
	switch job {
	case "download":
		return printRate(func() error { return download(streamSize) })
	case "http1", "http2":
		return printRate(func() error { return downloadTLS(job == "http2") })
	case "downloads":
		for input.Scan() {
			if err := runClient(input.Text()); err != nil {
				return err
			}
		}
		return nil
	case "upload":
		return printRate(upload)
	case "short":
		began := time.Now()
		for range connections {
			if err := download(100); err != nil {
				return err
			}
		}
		fmt.Println(time.Since(began).Seconds() * 1000)
		return nil
	}
	return holdStill(job, input)
}

// holdStill does a job whose memory is measured from outside, and waits for the end of its input.
func holdStill(job string, input *bufio.Scanner) (err error) {
	switch job {
	case "quiet":
		err = openQuiet()
	case "long":
		err = download(longSize / 10)
	}
	if fmt.Println("ready"); err == nil && input.Scan() && job == "long" {
		err = download(longSize)
	}
	return err
}

var held []net.Conn

// openQuiet leaves connections open after one exchange each.
func openQuiet() error {
	for range connections {
		c, err := net.Dial("tcp", serverName+":8080")
		if err != nil {
			return err
		}
		held = append(held, c)
		fmt.Fprintf(c, "GET /bytes/100 HTTP/1.1\r\nHost: %s:8080\r\n\r\n", serverName)
		if _, err := c.Read(make([]byte, 1000)); err != nil {
			return err
		}
	}
	return nil
}

func printRate(transfer func() error) error {
	began := time.Now()
	err := transfer()
	fmt.Println(streamSize / 1e6 / time.Since(began).Seconds())
	return err
}

func fetch(req *http.Request) (*http.Response, error) {
	return (&http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}).RoundTrip(req)
}

func download(size int64) error {
	req, _ := http.NewRequest(http.MethodGet, fmt.Sprintf("%s/bytes/%d", serverURL, size), nil)
	resp, err := fetch(req)
	if err != nil {
		return err
	}
	return expect(resp, size)
}

func downloadTLS(http2 bool) error {
	roots := x509.NewCertPool()
	for _, file := range []string{plan.ExtraCABundle, authorityFile()} {
		authority, _ := os.ReadFile(file) // one is for asb, and the other for pasta
		roots.AppendCertsFromPEM(authority)
	}
	req, _ := http.NewRequest(http.MethodGet, fmt.Sprintf("%s/bytes/%d", publicURL, streamSize), nil)
	resp, err := (&http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: http2}).RoundTrip(
		req,
	)
	if err != nil {
		return err
	}
	return expect(resp, streamSize)
}

func expect(resp *http.Response, size int64) error {
	defer resp.Body.Close()
	got, _ := io.CopyBuffer(struct{ io.Writer }{io.Discard}, resp.Body, make([]byte, min(size, blockSize)))
	if got != size || resp.StatusCode != http.StatusOK {
		return fmt.Errorf("%s, and %d of %d bytes", resp.Status, got, size)
	}
	return nil
}

// upload writes to the socket itself, since net/http would cut the body into small pieces.
func upload() error {
	c, err := net.Dial("tcp", serverName+":8080")
	if err != nil {
		return err
	}
	defer c.Close()
	fmt.Fprintf(c, "PUT /sink HTTP/1.1\r\nHost: %s:8080\r\nContent-Length: %d\r\n\r\n", serverName, streamSize)
	pour(c, streamSize)
	resp, err := http.ReadResponse(bufio.NewReader(c), nil)
	if err != nil {
		return err
	}
	if answer, _ := io.ReadAll(resp.Body); string(answer) != strconv.Itoa(streamSize) {
		return fmt.Errorf("the server counted %q", answer)
	}
	return nil
}
