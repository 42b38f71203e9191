//go:build bench && linux

package bench

import (
	"net/http"
	"sync"
	"testing"
	"time"

	"asb/test/network/fixture"
)

const gigabit = 125_000_000 // bytes a second

// A link paces what the server sends, as a network of that speed with a short queue would.
type link struct {
	mu   sync.Mutex
	rate float64   // bytes a second, or 0 for no limit
	free time.Time // when all that was sent has left
}

func (l *link) shape(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { next.ServeHTTP(paced{w, l}, r) })
}

type paced struct {
	http.ResponseWriter
	*link
}

func (p paced) Write(data []byte) (int, error) {
	const queue = 10 * time.Millisecond
	p.mu.Lock()
	if p.rate > 0 {
		if now := time.Now(); p.free.Before(now) {
			p.free = now
		}
		p.free = p.free.Add(time.Duration(float64(len(data)) / p.rate * float64(time.Second)))
	}
	wait := time.Until(p.free.Add(-queue))
	p.mu.Unlock()
	time.Sleep(wait)
	return p.ResponseWriter.Write(data)
}

func TestAsk(t *testing.T) {
	w := newProject(t)
	inner, mux, wire := serve(t), http.NewServeMux(), &link{}
	inner.Handle("/repo.git/", fixture.Git(w))
	// Or the server would spend minutes of each clone in looking for deltas between random files.
	w.Host("git config --global core.bigFileThreshold 1m && git config --global core.compression 0 && " +
		"git -C ../../repo.git config core.bigFileThreshold 1m && git -C ../../repo.git config core.compression 0").OK()
	w.Host(`cd ../../seed && for i in $(seq 16); do head -c 16000000 /dev/urandom >$i; done && git add . &&
		git -c user.name=A -c user.email=a@example.com commit -qm large && git push -q ../repo.git main`).OK()
	mux.Handle("/", wire.shape(inner))
	serveTLS(w, mux)
	clone := []string{"git", "clone", "-q", "--bare", publicURL + "/repo.git", "/tmp/clone"}
	for _, c := range []struct {
		name         string
		rate, target float64
	}{{"on loopback", 0, 0.5}, {"at 1 Gbit/s", gigabit, 0.9}} {
		wire.mu.Lock()
		wire.rate = c.rate
		wire.mu.Unlock()
		ms := race("A clone of 256 MB "+c.name, "ms", 3,
			timed(w, "ask", withUploads("ask", clone...)...), timed(w, "allow", withUploads("allow", clone...)...))
		atLeast("speed, ask / allow", ms["allow"]/ms["ask"], c.target)
		for _, protocol := range []string{"http1", "http2"} {
			rate := race("One download of 1 GiB "+c.name+", "+protocol, "MB/s", 1,
				reported(w, "ask", withUploads("ask", client(protocol)...)...),
				reported(w, "allow", withUploads("allow", client(protocol)...)...))
			atLeast("ask / allow", rate["ask"]/rate["allow"], c.target)
		}
	}
}

func TestAskIdle(t *testing.T) {
	w := newProject(t)
	for _, argv := range [][]string{{"true"}, {"node", "-e", "0"}} {
		ms := race("Running "+argv[0]+", which opens no connection", "ms", 30,
			timed(w, "ask", withUploads("ask", argv...)...), timed(w, "allow", withUploads("allow", argv...)...))
		atMost("ask / allow", ms["ask"]/ms["allow"], 1.02)
	}
}
