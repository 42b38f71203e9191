package plan

import (
	"slices"
	"strings"
	"testing"

	"asb/internal/host"
)

func carried(t testing.TB, settings map[host.SettingsFile]string) (*builder, string) {
	b := &builder{facts: host.Facts{Settings: settings, Env: map[string]string{"TOKEN": "planted"}}}
	b.EnvReasons = map[string]string{}
	if err := b.registries(); err != nil {
		t.Fatal(err)
	}
	var all strings.Builder
	for _, seed := range b.Home.Seeds {
		all.WriteString(seed.Content)
	}
	return b, all.String()
}

type registryCase struct {
	file     host.SettingsFile
	text     string
	want     string
	brokered int
}

func registryCases() []registryCase {
	return []registryCase{
		{host.Npm, "@a:registry=\"https://m.test/a/\"\n//m.test/a/:_authToken=${TOKEN}\n//other.test/:_authToken=planted\n_auth=planted\nkey=planted\n", "@a:registry=https://m.test/a/", 1},
		{host.Npm, "registry=https://m.test ; why\n//m.test/:username=ada\n//m.test/:_password=cGxhbnRlZA==\n", "username=ada", 1},
		{host.Pip, "[global]\nIndex_URL: https://ada:planted@m.test/simple\nextra-index-url =\n  https://m.test/a\n  https://planted@m.test/b?t=planted\nproxy = planted\n", "index-url = https://ada:", 2},
		{host.Uv, "publish-token = 'planted'\n[[index]]\nurl = 'https://ada:planted@m.test/'\npassword = 'planted'\ndefault = true\n", "default = true", 1},
		{host.Cargo, "[env]\nA = 'planted'\n[registry]\ntoken = 'planted'\n[registries.m]\nindex = 'sparse+https://m.test/'\ntoken = 'Bearer planted'\n[source.crates-io]\nreplace-with = 'm'\n", "replace-with = 'm'", 1},
		{host.Go, "GOPROXY=https://ada:pl,anted@m.test|http://localhost:3000,direct\nGOAUTH=planted\n", "@m.test|http://localhost:3000,direct", 1},
		{host.Maven, `<?xml version="1.0" encoding="ISO-8859-1"?><settings xmlns="urn:x"><servers><server><id>deploy</id><password>planted</password></server><server><id>m</id><password>${env.TOKEN}</password></server></servers>
			<mirrors><mirror><id>m</id><mirrorOf>*</mirrorOf><url> https://m.test/ </url></mirror></mirrors></settings>`, "<url>https://m.test/</url>", 1},
	}
}

func TestMirrorsAreCarriedWithoutCredentials(t *testing.T) {
	for _, c := range registryCases() {
		b, text := carried(t, map[host.SettingsFile]string{c.file: c.text})
		if !strings.Contains(text, c.want) || strings.Contains(text, "anted") || strings.Contains(text, "cGxhbnRlZA") {
			t.Errorf("%s became:\n%s", c.file, text)
		}
		if len(b.granted) != 1 || b.granted[0].Host.Name != "m.test" || len(b.brokered) != c.brokered {
			t.Errorf("%s: granted %v, brokered %v", c.file, b.granted, b.brokered)
		}
	}
}

func FuzzRegistries(f *testing.F) {
	for _, c := range registryCases() {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		settings := map[host.SettingsFile]string{}
		for _, c := range registryCases() {
			settings[c.file] = text
		}
		b, _ := carried(t, settings)
		if slices.ContainsFunc(b.granted, func(g grant) bool {
			return g.Host.Wildcard || loopback(g.Host) || g.Host.Name == "" && !g.Host.Prefix.IsSingleIP()
		}) {
			t.Fatalf("granted %v", b.granted)
		}
	})
}

func TestUserFromADirectoryServiceIsNamed(t *testing.T) {
	const root = "root:x:0:0::/root:/bin/sh\n"
	b := &builder{facts: host.Facts{User: host.User{UID: 70001, GID: 70002, Name: "ada", Home: "/u/ada", RealHome: host.Place{Path: "/u/ada"}}}}
	b.facts.System.Accounts = host.Accounts{Passwd: root, Group: "root:x:0:\n"}
	if err := b.identity(); err != nil || len(b.Files) != 2 {
		t.Fatal(b.Files, err)
	}
	if got := b.Files[0].Content + b.Files[1].Content; got != "ada:x:70001:70002::/u/ada:/bin/sh\n"+root+"ada:x:70002:\nroot:x:0:\n" {
		t.Fatal(got)
	}
}
