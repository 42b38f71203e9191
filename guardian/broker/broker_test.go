package broker

import (
	"crypto/x509"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"asb/guardian/policy"
	"asb/internal/rule"
)

func TestAuthorityCannotVouchForOtherHosts(t *testing.T) {
	for hosts, want := range map[string]map[string]bool{
		"api.test *.wild.test": {
			"api.test": true, "a.b.wild.test": true, "other.test": false, "192.0.2.1": false, "localhost": false,
		},
		"192.0.2.0/24":   {"192.0.2.1": true, "198.51.100.1": false, "api.test": false},
		"127.0.0.1:4000": {"localhost": true, "::1": true, "api.test": false},
	} {
		var secret policy.Secret
		for s := range strings.FieldsSeq(hosts) {
			h, _ := rule.ParseHost(s)
			secret.Hosts = append(secret.Hosts, h)
		}
		b, err := New([]policy.Secret{secret}, nil, nil)
		if err != nil {
			t.Fatal(err)
		}
		a, err := b.authority()
		if err != nil {
			t.Fatal(err)
		}
		roots := x509.NewCertPool()
		roots.AddCert(a.cert)
		for host, trusted := range want {
			d, _ := rule.NewDest(host, 4000)
			issued, err := a.issue(d)
			if err != nil {
				t.Fatal(err)
			}
			leaf, _ := x509.ParseCertificate(issued.Certificate[0])
			_, err = leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: host})
			if (err == nil) != trusted || b.Covers(d) != trusted {
				t.Errorf("for %s, %s: covered %v, verified with %v", hosts, host, b.Covers(d), err)
			}
		}
	}
}

func TestUnusualHeaderAsksForAReadableAnswer(t *testing.T) {
	for name, want := range map[string]string{"Authorization": "gzip", "X-Api-Key": "gzip", "X-Version": "identity"} {
		x := &exchange{link: Link{TLS: true}, secrets: []swap{{"the-real-value", "a-stand-in"}}}
		header := http.Header{name: {"is a-stand-in"}, "Accept-Encoding": {"gzip"}}
		if x.insert(header); header.Get(name) != "is the-real-value" || header.Get("Accept-Encoding") != want {
			t.Errorf("%s: %v", name, header)
		}
	}
}

func TestWhatIsHeldBackSaysNothingOfTheSecret(t *testing.T) {
	b := scrubbingBody{swaps: []swap{{"the-real-value-1", "a-stand-in-value"}}}
	const start = "some text that the client has stored: "
	if right, wrong := b.unfinished([]byte(start+"the-r")), b.unfinished([]byte(start+"the-x")); right != wrong {
		t.Errorf("held %d bytes after a right guess and %d after a wrong one", right, wrong)
	}
	if held := b.unfinished([]byte(start + "\n")); held != 0 {
		t.Errorf("held %d bytes of a whole line", held)
	}
}

func FuzzScrubBody(f *testing.F) {
	const secret, standIn = "abaababaabaababa", "0123456789012345"
	f.Add("xx aba"+secret+secret+" abaab", uint8(0))
	f.Add(strings.Repeat("ab", 40)+secret, uint8(6))
	f.Fuzz(func(t *testing.T, body string, size uint8) {
		var parts []io.Reader
		for part := range slices.Chunk([]byte(body), int(size)+1) {
			parts = append(parts, strings.NewReader(string(part)))
		}
		got, err := io.ReadAll(
			&scrubbingBody{ReadCloser: io.NopCloser(io.MultiReader(parts...)), swaps: []swap{{secret, standIn}}},
		)
		if want := strings.ReplaceAll(body, secret, standIn); err != nil || string(got) != want {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	})
}

func FuzzNormalizePath(f *testing.F) {
	for _, seed := range []string{"/v1/../a//b/./", "", "*", `/a\..\b`, "/a/..;/b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, path string) {
		clean, ok := normalizePath(path)
		again, still := normalizePath(clean)
		if ok && (!still || again != clean || strings.Contains(clean+"/", "/../")) {
			t.Fatalf("%q gave %q, and then %q", path, clean, again)
		}
	})
}
