package agents

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"asb/test/harness"
	"asb/test/network/fixture"
)

// A listener is a model that keeps all that it is told. It makes the agent's tool call once, if it has one.
type listener struct {
	agent
	mu    sync.Mutex
	heard string
}

// listen returns an account in which the agent talks to a listener, and asb's flags for that.
func listen(t *testing.T, a agent) (*harness.World, *listener, []string) {
	w, l := harness.New(t), &listener{agent: a}
	port := fixture.HTTP(t, "127.0.0.1:0", l)
	w.Env = slices.Concat(
		w.Env,
		[]string{"PATH=" + installed + "/bin:" + os.Getenv("PATH"), a.keyVariable + "=" + a.keyPrefix + needle()},
		a.env,
	)
	w.Host("git init -q").OK()
	for path, content := range a.settings {
		w.Write(path, content)
	}
	a.point(w, "http://127.0.0.1:"+port)
	return w, l, []string{"exec", "--timeout", "2m", "--host-port", port}
}

func (l *listener) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	data, _ := io.ReadAll(r.Body)
	body := string(data)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.heard += body
	switch {
	case !strings.HasSuffix(r.URL.Path, l.path):
		http.Error(w, "not served", http.StatusBadRequest)
	case l.toolCall == nil || strings.Contains(body, `"functionResponse"`) || strings.Contains(body, `"tool_result"`):
		stream(w, l.reply)
	default:
		stream(w, l.toolCall)
	}
}

func (l *listener) hasHeard(text string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Contains(l.heard, text)
}

// tunnelTo is an upstream proxy that leads every name to one port on loopback.
func tunnelTo(port string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		server, err := net.Dial("tcp", "127.0.0.1:"+port)
		if err != nil {
			return
		}
		defer server.Close()
		client, _, _ := http.NewResponseController(w).Hijack()
		defer client.Close()
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(server, client) }()
		_, _ = io.Copy(client, server)
	}
}

func fetchers(url string) []agent {
	g, c := gemini(), copilot()
	g.toolCall = []string{
		`{"candidates":[{"content":{"role":"model","parts":[{"functionCall":{"name":"web_fetch",` +
			`"args":{"prompt":"read ` + url + `"}}}]},"finishReason":"STOP"}]}`,
	}
	c.toolCall = onAnthropic("web_fetch", `{"url":"`+url+`"}`).toolCall
	return []agent{g, c}
}

// The name is behind a proxy, so that it looks public while the page stays on loopback.
func TestFetchToolsReadAPublicNameAndRefuseAPrivateOne(t *testing.T) {
	const name = "docs.example.com"
	text := needle()
	certificate, authority := fixture.Certificate(t, name)
	port := fixture.HTTP(t, "127.0.0.1:0",
		http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, text) }), certificate)
	url, proxy := "https://"+name+":"+port+"/", fixture.HTTP(t, "127.0.0.1:0", tunnelTo(port))
	for _, a := range fetchers(url) {
		t.Run(a.command[0], func(t *testing.T) {
			w, model, flags := listen(t, a)
			w.Write("~/.config/asb/mock.pem", authority)
			for _, c := range []struct {
				network string
				read    bool
			}{{"hosts: {" + name + ": 127.0.0.1}", false}, {"upstream_proxy: 'http://127.0.0.1:" + proxy + "'", true}} {
				fixture.Configure(w, "network: {allow: [%s], ca_bundle: mock.pem, %s}", name, c.network)
				w.Inside("curl -sS " + url).OK().Prints(text)
				result := w.Asb(slices.Concat(flags, a.command)...).OK().Has(lastWords)
				if model.hasHeard(text) != c.read {
					t.Errorf("with %s, the page was read: %v\n%s%s", c.network, !c.read, result.Stdout, result.Stderr)
				}
			}
		})
	}
}
