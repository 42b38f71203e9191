package secrets

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"asb/test/harness"
	"asb/test/network/fixture"
)

func TestValueIsNowhereToBeRead(t *testing.T) {
	s := newSite(t)
	s.Env = append(s.Env, "COPY=Bearer "+token)
	// The pattern is in two parts, so that the command line does not hold it.
	search := fmt.Sprintf(
		`find() { grep -rlas -D skip -e "$1" /proc/[0-9]*/environ /proc/[0-9]*/cmdline /run /tmp /dev/shm "$HOME"; }
		test -n "$(find "$TOKEN")" && test -z "$(find %s''%s)"`,
		token[:20],
		token[20:],
	)
	result := s.Inside(curl+"$API && "+search+` && echo "$TOKEN" && test "$COPY" = "Bearer $TOKEN"`, "--env", "COPY").
		OK().
		Lacks(token)
	if !regexp.MustCompile(`^hello\nghp_[A-Za-z0-9]{36}\n$`).MatchString(result.Stdout) {
		t.Errorf("the stand-in has another shape: %q", result.Stdout)
	}
}

func TestStandInStaysOneElsewhere(t *testing.T) {
	s := newSite(t)
	plain := fixture.HTTP(t, ":0", s)
	s.Inside(curl + "$API").OK()
	if !s.sawToken() {
		t.Fatal("the secret's own host did not get it")
	}
	s.Inside(curl + "$OTHER").OK()
	s.Inside(`curl -sS -d "$TOKEN" "$API/$TOKEN?t=$TOKEN"`).OK()
	s.Inside(curl+"http://api.test:"+plain).OK().Has("unauthorised", "not sent over plain HTTP")
	s.Inside(curl + "-H 'Host: other.test' $API").OK().Has("is not the connection's host")
	s.Inside(curl + "-X TRACE $API").OK().Has("would echo")
	s.Inside(curl + "--connect-to ::api.test: $OTHER").Fails().Has("TLS server name")
	s.Inside(curl + "--connect-to ::other.test: $API").OK().Prints("unauthorised")
	if s.sawToken() {
		t.Error("the secret was sent where it should not be")
	}
}

func TestPlainHTTPOnLoopback(t *testing.T) {
	s := newSite(t)
	port := fixture.HTTP(t, "127.0.0.1:0", s)
	for _, mode := range []string{"transparent", "proxy"} {
		s.configure("hosts: {api.test: 127.0.0.1}, mode: " + mode)
		s.Inside(curl + "http://api.test:" + port).OK().Prints("hello")
	}
	fixture.Configure(s.World, "")
	s.Inside(curl+"http://127.0.0.1:"+port+" http://localhost:"+port,
		"--host-port", port, "--secret", "TOKEN@localhost").
		OK().
		Prints("hello\nhello")
}

func TestBadCertificateGetsNothing(t *testing.T) {
	s := newSite(t)
	untrusted, _ := fixture.Certificate(t, "api.test")
	misnamed, authority := fixture.Certificate(t, "else.test")
	s.Write("~/company.pem", s.Read("~/company.pem")+authority)
	for _, port := range []string{fixture.HTTP(t, ":0", s, untrusted), fixture.HTTP(t, ":0", s, misnamed)} {
		s.Inside(curl+"-k -w '%{http_code}' https://api.test:"+port).OK().Has("502", "certificate")
	}
	if seen := s.requests(); len(seen) > 0 {
		t.Errorf("the server got %v", seen[0])
	}
	s.Inside(curl + "$API").OK().Prints("hello")
}

func TestEchoesAreScrubbed(t *testing.T) {
	s := newSite(t)
	s.HandleFunc("/echo", func(w http.ResponseWriter, r *http.Request) {
		sent := r.Header.Get("Authorization")
		w.Header().Set("Link", "early "+sent)
		w.WriteHeader(http.StatusEarlyHints)
		w.Header().Set("Link", "header "+sent)
		w.Header().Set("Trailer", "X-Late")
		w.WriteHeader(http.StatusBadRequest)
		for _, c := range "body " + sent + "\n" {
			fmt.Fprintf(w, "%c", c)
			w.(http.Flusher).Flush()
		}
		w.Header().Set("X-Late", "trailer "+sent)
	})
	standIn := strings.TrimSpace(s.Inside("echo $TOKEN").OK().Stdout)
	for _, protocol := range []string{"--http1.1", "--http2"} {
		result := s.Inside(curl + protocol + " -D - $API/echo").OK().Lacks(token)
		for _, place := range []string{"early", "header", "body", "trailer"} {
			result.Has(place + " Bearer " + standIn)
		}
	}
	if !s.sawToken() {
		t.Error("there was nothing to scrub")
	}
	s.Inside(`curl -sS -u "me:$TOKEN" -D - $API/echo | grep -cF "Basic $(printf "me:$TOKEN" | base64 -w0)"`).
		OK().
		Prints("4")
}

func TestAuthorityIsLimitedToItsHosts(t *testing.T) {
	s := newSite(t)
	const issuer = `curl -sv $%s 2>&1 | grep issuer:`
	const buckets = "storage.googleapis.com github-cloud.s3.amazonaws.com api.media.atlassian.com"
	s.Inside(fmt.Sprintf(issuer, "API")).OK().Has("asb sandbox")
	s.Inside(fmt.Sprintf(issuer, "OTHER")).OK().Has("Company")
	authority := func(flags ...string) (names string) {
		c := lastCertificate(t, s.Inside(`cat "$SSL_CERT_FILE"`, flags...).OK().Lacks("PRIVATE").Stdout)
		if fmt.Sprint(c.ExcludedIPRanges) != "[0.0.0.0/0 ::/0]" || !c.PermittedDNSDomainsCritical {
			t.Errorf("the authority is without %v", c.ExcludedIPRanges)
		}
		return strings.Join(c.PermittedDNSDomains, " ")
	}
	if names := authority("--uploads", "allow"); names != "api.test "+buckets {
		t.Errorf("the authority is limited to %s", names)
	}
	if names := authority(); !strings.Contains(names, " github.com") || strings.Contains(names, "other.test") ||
		strings.Contains(names, "pythonhosted") {
		t.Errorf("where uploads are asked about, the authority is limited to %s", names)
	}
	s.Host("cp /etc/ssl/certs/ca-certificates.crt host.pem").OK()
	s.Inside("curl -sS --capath /none --cacert host.pem $API").Fails().Has("does not trust the sandbox's authority")
}

func TestOtherProtocolsStillReachASecretsHost(t *testing.T) {
	s := newSite(t)
	greeter := fixture.TCP(t, ":0", func(conn *net.TCPConn) { fmt.Fprintln(conn, "hello") })
	echo := fixture.TCP(t, ":0", func(conn *net.TCPConn) { _, _ = io.Copy(conn, conn) })
	script := `bash -c 'head -1 < /dev/tcp/api.test/` + greeter + `
		exec 3<> /dev/tcp/api.test/` + echo + `; echo PING >&3; head -1 <&3'`
	s.Inside(script).OK().Prints("hello\nPING")
	s.configure("http: [{host: api.test, methods: [GET]}]")
	s.Inside(script).Prints("").Has("this is not HTTP")
}

func TestBadSecretStopsTheRun(t *testing.T) {
	s := newSite(t)
	s.Env = append(s.Env, "TWO_LINES=a\nb")
	s.Inside("touch ran", "--secret", "UNSET@api.test").Exits(125).Has("UNSET has no value", "hint", "export UNSET=")
	s.Inside("touch ran", "--secret", "TWO_LINES@api.test").Exits(125).Has("line break")
	s.Inside("touch ran", "--secret", "TOKEN@unlisted.test").Exits(125).Has("asb allow unlisted.test").Lacks(token)
	s.Inside("touch ran", "--deny", "api.test").Exits(125).Has("asb deny --remove api.test")
	if s.Exists("ran") {
		t.Error("the command ran")
	}
	s.Inside("echo $TOKEN", "--no-network").OK().Has("ghp_").Lacks(token)
}

func lastCertificate(t *testing.T, bundle string) *x509.Certificate {
	block, _ := pem.Decode([]byte(bundle[strings.LastIndex(bundle, "-----BEGIN"):]))
	certificate, err := x509.ParseCertificate(block.Bytes)
	harness.Must(t, err)
	return certificate
}
