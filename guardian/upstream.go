package guardian

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"

	"golang.org/x/net/http/httpproxy"
	"golang.org/x/net/proxy"

	"asb/guardian/internal/stream"
	"asb/guardian/policy"
	"asb/internal/rule"
)

// upstream is the proxy that the host's own traffic goes through.
type upstream struct {
	url    *url.URL // with the credentials
	basic  string   // the same, as a header has them
	choose func(*url.URL) (*url.URL, error)
}

func newUpstream(config *policy.Upstream) (*upstream, error) {
	if config == nil {
		return nil, nil
	}
	u, err := url.Parse(config.URL)
	if err != nil {
		return nil, fmt.Errorf("upstream proxy: %w", err)
	}
	var basic string
	if user, password := config.User.Reveal(), config.Password.Reveal(); user+password != "" {
		u.User, basic = url.UserPassword(user, password), base64.StdEncoding.EncodeToString([]byte(user+":"+password))
	}
	choice := httpproxy.Config{HTTPSProxy: config.URL, NoProxy: config.NoProxy}
	return &upstream{u, basic, choice.ProxyFunc()}, nil
}

// viaUpstream is false for pinned names, whose address means something on this host only.
func (g *Guardian) viaUpstream(p *policy.Policy, d rule.Dest) bool {
	_, pinned := p.Hosts[d.Name]
	if g.upstream == nil || pinned || policy.InDomain(d.Name, "localhost") {
		return false
	}
	d.Port = cmp.Or(d.Port, httpsPort)
	chosen, _ := g.upstream.choose(&url.URL{Scheme: "https", Host: d.String()}) // fails only under CGI
	return chosen != nil
}

func (u *upstream) speaksHTTP() bool { return u.url.Scheme == "http" || u.url.Scheme == "https" }

// tunnel returns a connection to d through the proxy.
func (u *upstream) tunnel(ctx context.Context, d rule.Dest, roots func() *x509.CertPool) (net.Conn, error) {
	var dialer net.Dialer
	raw, err := dialer.DialContext(ctx, "tcp", u.url.Host)
	if err != nil {
		return nil, u.failure(err)
	}
	conn := raw
	if u.url.Scheme == "https" {
		conn = tls.Client(raw, &tls.Config{ServerName: u.url.Hostname(), RootCAs: roots()})
	}
	stop := context.AfterFunc(ctx, func() { raw.Close() })
	if u.speaksHTTP() {
		err = u.connect(conn, d)
	} else {
		err = u.socks(conn, d)
	}
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		raw.Close()
		return nil, u.failure(err)
	}
	return conn, nil
}

func (u *upstream) failure(err error) error {
	return unseen{fmt.Errorf("upstream proxy %s: %w", u.url.Host, err)}
}

func (u *upstream) connect(conn net.Conn, d rule.Dest) error {
	request := &http.Request{
		Method: http.MethodConnect,
		URL:    &url.URL{Opaque: d.String()},
		Host:   d.String(),
		Header: http.Header{},
	}
	if u.basic != "" {
		request.Header.Set("Proxy-Authorization", "Basic "+u.basic)
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	// A byte at a time, so as to leave a server's greeting where it is.
	response, err := http.ReadResponse(bufio.NewReader(byteWise{io.LimitReader(conn, stream.MaxHead)}), request)
	switch {
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return err
	case err != nil:
		return errors.New("no valid answer to CONNECT") // the error could quote an echo of the password
	case response.StatusCode/100 != 2:
		return fmt.Errorf("answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return nil
}

func (u *upstream) socks(conn net.Conn, d rule.Dest) error {
	dialer, err := proxy.FromURL(u.url, dialled{conn})
	if err == nil {
		_, err = dialer.Dial("tcp", d.String())
	}
	return err
}

// dialled is a proxy.Dialer whose connection is already made.
type dialled struct{ conn net.Conn }

func (d dialled) Dial(string, string) (net.Conn, error) { return d.conn, nil }

type byteWise struct{ r io.Reader }

func (b byteWise) Read(p []byte) (int, error) { return b.r.Read(p[:min(len(p), 1)]) }
