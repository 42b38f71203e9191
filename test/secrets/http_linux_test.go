package secrets

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/net/websocket"

	"asb/test/harness"
	"asb/test/network/fixture"
)

func TestHTTPRules(t *testing.T) {
	s := newSite(t)
	s.Handle("/", fixture.Hello())
	s.configure(
		"http: [{host: other.test, methods: [GET], paths: ['/v1/**']}, " +
			"{host: other.test, methods: [POST], paths: [/search]}]",
	)
	var script, want string
	for _, c := range []struct {
		request string
		status  int
	}{
		{"$OTHER/v1/a/b?q=1", 200},
		{"$OTHER/x/..//v1/c", 200},
		{"-d x $OTHER/search", 200},
		{"-X DELETE $API/anything", 200},
		{"-d x $OTHER/v1/a?key=in-the-query", 403},
		{"$OTHER/search", 403},
		{"$OTHER/v1/../admin", 403},
		{"$OTHER/v1/%2e%2E/admin", 403},
		{"$OTHER/v1/..%2fadmin", 403},
		{"$OTHER/v1/%252e%252e/admin", 403},
		{"-H 'X-HTTP-Method-Override: DELETE' $OTHER/v1/a", 403},
		{"-H 'Host: api.test' $OTHER/v1/a", 403},
		{"-k --connect-to ::third.test: $OTHER/admin", 0},
	} {
		script += "curl -s --path-as-is -o /dev/null -w '%{http_code} ' " + c.request + "\n"
		want += fmt.Sprintf("%03d ", c.status)
	}
	s.Inside(script, "--allow", "third.test").Prints(strings.TrimSpace(want))
	var arrived []string
	for _, r := range s.requests() {
		arrived = append(arrived, r.Method+" "+r.RequestURI)
	}
	if got := strings.Join(arrived, ", "); got != "GET /v1/a/b?q=1, GET /v1/c, POST /search, DELETE /anything" {
		t.Errorf("the server got %s", got)
	}
	s.Inside("curl -s -X PUT $OTHER/v1/a").OK().Has("asb: blocked other.test", "PUT /v1/a: no rule in network.http")
	s.Asb("logs", "--blocked", "--json").OK().Has("POST /v1/a:").Lacks("in-the-query")
	s.Inside("curl -s -X PUT http://other.test:" + fixture.HTTP(t, ":0", s)).OK().Has("no rule in network.http")
}

// Each side sends its next part only when it has the other's, so any buffering would hang.
func TestStreamsAreNotBuffered(t *testing.T) {
	harness.Need(t, "node")
	s := newSite(t)
	next := make(chan struct{})
	s.HandleFunc("/next", func(http.ResponseWriter, *http.Request) { next <- struct{}{} })
	s.Handle("/events", demandToken(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for i := range 3 {
			fmt.Fprintf(w, "data: %d\n", i)
			w.(http.Flusher).Flush()
			select {
			case <-next:
			case <-r.Context().Done():
			}
		}
	})))
	s.Handle("/socket", demandToken(websocket.Server{Handler: func(c *websocket.Conn) { _, _ = io.Copy(c, c) }}))
	s.Handle("/duplex", demandToken(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for b := make([]byte, 1); ; w.(http.Flusher).Flush() {
			if _, err := io.ReadFull(r.Body, b); err != nil {
				return
			}
			_, _ = w.Write(b)
		}
	})))
	s.Write("streams.js", `
const {once} = require("events"), authorization = "Bearer " + process.env.TOKEN
async function main() {
	const session = require("http2").connect(process.env.API)
	const duplex = session.request({":method": "POST", ":path": "/duplex", authorization})
	for (const part of "ghp") { duplex.write(part); console.log(String(await once(duplex, "data"))) }
	const headers = {authorization, connection: "Upgrade", upgrade: "websocket",
		"sec-websocket-version": 13, "sec-websocket-key": "AAAAAAAAAAAAAAAAAAAAAA=="}
	const [, socket] = await once(require("https").get(process.env.API + "/socket", {headers}), "upgrade")
	for (const part of "ws") {
		socket.write(Buffer.from([0x81, 0x81, 0, 0, 0, 0, part.charCodeAt(0)]))
		console.log(String((await once(socket, "data"))[0].subarray(2)))
	}
	process.exit()
}
main()`)
	for _, network := range []string{"", fmt.Sprintf("upstream_proxy: %q", fixture.Tinyproxy(s.World))} {
		s.configure(network)
		for _, version := range []string{"1.1", "2"} {
			s.Inside(curl + "-N --http" + version + ` -w 'data: %{http_version}\n' $API/events |
				while read -r _ n; do echo $n; test $((i += 1)) = 4 || curl -s $API/next; done`).
				OK().Prints("0\n1\n2\n" + version)
		}
		s.Inside("node streams.js").OK().Prints("g\nh\np\nw\ns")
	}
}
