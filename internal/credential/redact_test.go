package credential

import (
	"strings"
	"testing"
)

func TestRedact(t *testing.T) {
	for _, marked := range []string{
		"npm|test|--port|80", "git|commit|-m|fix the token parser", "ls|-p|dir", "mysql|-p|db",
		"tool|--password|«two words»|x", "tool|--token=«1»", "sh|-c|API_KEY=«abc» run",
		"tool|«known-value-1»", "tool|a=«known-value-1»,b", "tool|«pin»|spin", "tool|«" + vendorToken + "»",
		"curl|-H|Authorization: Bearer «abc»|https://u:«p»@example.com/",
		"mysql|-u|root|-p«abc»", "docker|login|-p|«abc»|x", "/usr/bin/sshpass|-p|«abc»|ssh",
		"tool|«-----BEGIN PRIVATE" + " KEY-----\nabc»|next",
	} {
		want := marked
		for strings.Contains(want, "«") {
			want = want[:strings.Index(want, "«")] + Redacted + want[strings.Index(want, "»")+len("»"):]
		}
		argv := strings.Split(strings.NewReplacer("«", "", "»", "").Replace(marked), "|")
		if got := strings.Join(Redact(argv, []string{"known-value-1", "pin"}), "|"); got != want {
			t.Errorf("%q became %q", marked, got)
		}
	}
}

func TestShortValueUnderACredentialsName(t *testing.T) {
	for pair, want := range map[string]bool{
		"DB_PASSWORD=123": true, "API_KEY=1": true, "secret=0": true, "PASS=!?": true,
		"USE_TOKEN=1": false, "MAX_TOKEN=100": false, "AUTH=0": false, "password={": false, "token=|": false,
	} {
		if name, value, _ := strings.Cut(pair, "="); Is(name, value) != want {
			t.Errorf("%s: want %v", pair, want)
		}
	}
}

func TestRecognised(t *testing.T) {
	for text, want := range map[string]bool{
		"export ANY=" + vendorToken:                                         true,
		`{"apiKey": "` + randomToken + `"}`:                                 true,
		"secret: " + commit:                                                 true,
		"db = 'postgres://app:s3cret@db.corp.test:5432/x'":                  true,
		"-----BEGIN RSA PRIVATE" + " KEY-----\n" + strings.Repeat("A", 100): true,

		"commit " + commit:                                   false,
		`"integrity": "` + randomToken + `"`:                 false,
		"password = input()\ntoken: $TOKEN":                  false,
		"postgres://app:app@localhost/x":                     false,
		"https://user:password@host.test/path":               false,
		"sk-learn-model-server-2 npm_config_update_notifier": false,
	} {
		if Recognised(text) != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}

func FuzzRedact(f *testing.F) {
	f.Add("sh|-c|curl -u a:b 'https://x:y@z/?key=1'|--token|-----BEGIN PRIVATE KEY")
	f.Fuzz(func(t *testing.T, line string) {
		Recognised(line)
		argv := strings.Split(strings.ReplaceAll(line, "\x00", "")+"|known-value-1", "|")
		got := Redact(argv, []string{"known-value-1"})
		if len(got) != len(argv) || strings.Contains(strings.Join(got, "|"), "known-value-1") {
			t.Errorf("%q became %q", argv, got)
		}
	})
}

func TestCertificateIsNoCredential(t *testing.T) {
	certificate := "-----BEGIN CERTIFICATE-----\n" + randomToken + "\n-----END CERTIFICATE-----\n"
	if found := Find(certificate + certificate); len(found) > 0 {
		t.Errorf("found %v", found)
	}
	if found := Find(certificate + "password = abc\n"); len(found) != 1 {
		t.Errorf("after one, found %v", found)
	}
}
