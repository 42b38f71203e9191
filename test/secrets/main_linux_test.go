package secrets

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"asb/test/harness"
	"asb/test/network/fixture"
)

const token = "ghp_Zq81mXv4Lk02TtYb7Rw5NcEe93HdUuPa6GsJ"

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "get" {
		get(os.Args[2])
		return
	}
	harness.Main(m, fixture.Prepare)
}

// get is the test binary as a Go client inside a sandbox.
func get(url string) {
	request, _ := http.NewRequest(http.MethodGet, url, nil)
	request.Header.Set("Authorization", "Bearer "+os.Getenv("TOKEN"))
	if response, err := http.DefaultClient.Do(request); err != nil {
		fmt.Println(err)
	} else {
		_, _ = io.Copy(os.Stdout, response.Body)
	}
}

// A site is an HTTPS server for api.test and other.test, in a world where TOKEN is a secret for
// api.test. It notes each request. Inside, $API and $OTHER are its URLs.
type site struct {
	*harness.World
	*http.ServeMux
	port string

	mu   sync.Mutex
	seen []*http.Request
}

func newSite(t *testing.T) *site {
	harness.Need(t, "curl", "python3")
	fixture.DNS(t)
	s := &site{World: harness.New(t), ServeMux: http.NewServeMux()}
	certificate, authority := fixture.Certificate(t, "api.test", "other.test")
	s.Write("~/company.pem", authority)
	s.port = fixture.HTTP(t, ":0", s, certificate)
	s.Env = append(s.Env, "TOKEN="+token)
	s.configure("")
	s.Handle("/{$}", demandToken(fixture.Hello()))
	return s
}

// configure writes the settings, with more keys for the network section.
func (s *site) configure(network string) {
	fixture.Configure(s.World, `
secrets: [{env: TOKEN, hosts: [api.test]}]
env: {set: {API: "https://api.test:%s", OTHER: "https://other.test:%[1]s"}}
network: {allow: [api.test, other.test], ca_bundle: ~/company.pem, %s}`, s.port, network)
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.seen = append(s.seen, r)
	s.mu.Unlock()
	s.ServeMux.ServeHTTP(w, r)
}

// requests returns what has arrived since the last call.
func (s *site) requests() []*http.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	seen := s.seen
	s.seen = nil
	return seen
}

func (s *site) sawToken() bool {
	return slices.ContainsFunc(s.requests(),
		func(r *http.Request) bool { return strings.Contains(fmt.Sprint(r.URL, r.Header), token) })
}

func demandToken(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password == token || r.Header.Get("Authorization") == "Bearer "+token {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
		http.Error(w, "unauthorised", http.StatusUnauthorized)
	})
}

const curl = `curl -sS -H "Authorization: Bearer $TOKEN" `
