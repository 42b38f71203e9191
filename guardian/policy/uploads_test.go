package policy

import (
	"slices"
	"testing"

	"asb/internal/rule"
)

func hostOf(t *testing.T, s string) rule.Host {
	t.Helper()
	h, err := rule.ParseHost(s)
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func limited(t *testing.T, uploads Uploads) Policy {
	p := Policy{Uploads: uploads}
	for host, kind := range map[string]Kind{
		"*.hub.test": Public, "raw.hub.test": Download, "mine.hub.test": Named,
		"*.files.test": Download, "share.files.test": Public, "model.test": Served, "mirror.test": Mirror,
	} {
		p.Allow = append(p.Allow, Rule{Host: hostOf(t, host), Kind: kind})
	}
	return p
}

func TestWhichHostsHaveALimit(t *testing.T) {
	for uploads, want := range map[Uploads][]string{
		UploadsAsk:   {"api.hub.test", "share.files.test"},
		UploadsDeny:  {"api.hub.test", "raw.hub.test", "a.files.test", "share.files.test"},
		UploadsAllow: nil,
	} {
		names := []string{
			"api.hub.test", "raw.hub.test", "mine.hub.test", "a.files.test", "share.files.test",
			"model.test", "mirror.test",
		}
		p := limited(t, uploads)
		free := func(name string) bool { return !p.Limit(rule.Dest{Name: name, Port: 443}).Any() }
		got := slices.DeleteFunc(names, free)
		if !slices.Equal(got, want) {
			t.Errorf("%s: %q", uploads, got)
		}
	}
}

func TestWhichRulesLiftALimit(t *testing.T) {
	for host, want := range map[string]bool{
		"api.hub.test": true, "api.hub.test:443": true, "*.a.hub.test": true, "*.test": true, "*.files.test": true,
		"model.test": true, "mine.hub.test": false, "raw.hub.test": false, "new.test": false, "192.0.2.1": false,
	} {
		if h := hostOf(t, host); limited(t, UploadsAsk).Lifts(h) != want || limited(t, UploadsAllow).Lifts(h) {
			t.Errorf("%s: want %v", host, want)
		}
	}
}
