package registry

import (
	"slices"
	"strings"
	"testing"
)

func carried(settings map[string]string) (Result, string) {
	result := Carry(
		Input{
			Files: settings,
			Env:   map[string]string{"TOKEN": "planted"},
			Store: func(string) string { return "/store" },
		},
	)
	var all strings.Builder
	for _, file := range result.Files {
		all.WriteString(file.Content)
	}
	return result, all.String()
}

type registryCase struct {
	file     string
	text     string
	want     string
	brokered int
}

func registryCases() []registryCase {
	return []registryCase{
		{
			".npmrc",
			"@a:registry=\"https://m.test/a/\"\n//m.test/a/:_authToken=${TOKEN}\n//other.test/:_authToken=planted\n" +
				"_auth=planted\nkey=planted\n",
			"@a:registry=https://m.test/a/",
			1,
		},
		{
			".npmrc",
			"registry=https://m.test ; why\n//m.test/:username=ada\n//m.test/:_password=cGxhbnRlZA==\n",
			"username=ada",
			1,
		},
		{
			".yarnrc",
			"# why\nregistry \"https://ada:planted@m.test/\"\n--install.ignore-scripts true\n_auth planted\n",
			`"--install.ignore-scripts" true`,
			1,
		},
		{
			".yarnrc.yml",
			"npmRegistryServer: https://m.test\nnpmAuthToken: ${TOKEN:-x}\n" +
				"npmScopes: {a: {npmAuthIdent: 'ada:planted'}}\nnpmMinimalAgeGate: 3d\n",
			"npmMinimalAgeGate: 3d",
			2,
		},
		{
			".yarnrc.yml",
			"npmScopes: {a: {npmRegistryServer: 'https://m.test'}}\nnpmAuthToken: planted\n" +
				"approvedGitRepositories: ['https://git.test/a']\n" +
				"npmRegistries: {//m.test: {npmAuthToken: planted}, //other.test: {npmAuthToken: planted}}\n",
			"https://git.test/a",
			1,
		},
		{
			".config/pnpm/config.yaml",
			"registry: https://m.test\nminimumReleaseAge: 60\n" +
				"_auth: {'https://m.test': {'@': {authToken: planted}, '@b': planted}, " +
				"'https://o.test': {'@': {authToken: planted}}}\n",
			"minimumReleaseAge: 60",
			1,
		},
		{
			".config/pnpm/rc",
			"registry=https://m.test\nminimum-release-age-exclude[]=a\n[other]\nregistry=https://planted.test\n",
			"minimum-release-age-exclude[]=a",
			0,
		},
		{
			".bunfig.toml",
			"[install]\nminimumReleaseAge = 60\nregistry = {url = 'https://m.test', token = '$TOKEN'}\n" +
				"[install.scopes]\na = 'https://ada:planted@m.test'\nb = {username = 'ada', password = 'planted'}\n",
			"minimumReleaseAge = 60",
			3,
		},
		{
			".config/uv/uv.toml",
			"index-url = 'https://m.test'\nexclude-newer-package = {a = '1 week'}\n",
			"a = '1 week'",
			0,
		},
		{
			".condarc",
			"channels: [conda-forge, 'https://ada:planted@m.test/a', 'https://m.test/t/planted/b']\n" +
				"proxy_servers: {https: planted}\n",
			"https://m.test/b",
			1,
		},
		{
			".bundle/config",
			"---\nBUNDLE_MIRROR__HTTPS://GEMS__TEST/: \"https://m.test/a\"\nBUNDLE_M__TEST: \"ada:planted\"\n" +
				"BUNDLE_MIRROR__TEST: \"ada:planted\"\n",
			`GEMS__TEST/: "https://ada:`,
			1,
		},
		{
			".config/pip/pip.conf",
			"[global]\nIndex_URL: https://ada:planted@m.test/simple\nextra-index-url =\n  https://m.test/a\n" +
				"  https://planted@m.test/b?t=planted\nproxy = planted\n",
			"index-url = https://ada:",
			2,
		},
		{
			".config/uv/uv.toml",
			"publish-token = 'planted'\n[[index]]\nurl = 'https://ada:planted@m.test/'\npassword = 'planted'\n" +
				"default = true\n",
			"default = true",
			1,
		},
		{
			".cargo/config.toml",
			"[env]\nA_TOKEN = 'planted'\n[registry]\ntoken = 'planted'\n[registries.m]\n" +
				"index = 'sparse+https://m.test/'\n" +
				"token = 'Bearer planted'\n[source.crates-io]\nreplace-with = 'm'\n",
			"replace-with = 'm'",
			1,
		},
		{
			".config/go/env",
			"GOPROXY=https://ada:pl,anted@m.test|http://localhost:3000,direct\nGOAUTH=planted\n",
			"@m.test|http://localhost:3000,direct",
			1,
		},
		{
			".m2/settings.xml",
			`<?xml version="1.0" encoding="ISO-8859-1"?><settings xmlns="urn:x"><servers>
			<server><id>deploy</id><password>planted</password></server>
			<server><id>m</id><password>${env.TOKEN}</password></server></servers>
			<mirrors><mirror><id>m</id><mirrorOf>*</mirrorOf>
			<url> https://m.test/ </url></mirror></mirrors></settings>`,
			"<url>https://m.test/</url>",
			1,
		},
	}
}

func TestMirrorsAreCarriedWithoutCredentials(t *testing.T) {
	for _, c := range registryCases() {
		b, text := carried(map[string]string{c.file: c.text})
		if !strings.Contains(text, c.want) || strings.Contains(text, "anted") || strings.Contains(text, "cGxhbnRlZA") {
			t.Errorf("%s became:\n%s", c.file, text)
		}
		if len(slices.Compact(b.Mirrors)) != 1 || b.Mirrors[0].Host.Name != "m.test" ||
			len(b.Credentials) != c.brokered {
			t.Errorf("%s: granted %v, brokered %v", c.file, b.Mirrors, b.Credentials)
		}
	}
}

func FuzzRegistries(f *testing.F) {
	for _, c := range registryCases() {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		settings := map[string]string{}
		for _, c := range registryCases() {
			settings[c.file] = text
		}
		b, _ := carried(settings)
		if slices.ContainsFunc(b.Mirrors, func(g Mirror) bool {
			isRange := g.Host.Name == "" && !g.Host.Prefix.IsSingleIP()
			return g.Host.Wildcard || g.Host.Local() || isRange
		}) {
			t.Fatalf("granted %v", b.Mirrors)
		}
	})
}

func TestACredentialKeepsThePathThatItWasGivenFor(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{".npmrc", "registry=https://m.test/api/npm/\n//m.test/api/npm/:_authToken=planted\n", "/api/npm/"},
		{".npmrc", "registry=https://m.test/api/npm/\n//m.test/:_authToken=planted\n", "/"},
		{".config/pip/pip.conf", "[global]\nindex-url = https://ada:planted@m.test/pypi/simple/\n", "/pypi/"},
		{".cargo/config.toml", "[registries.m]\nindex = 'sparse+https://m.test/crates/index/'\n" +
			"token = 'planted'\n", "/crates/"},
	} {
		result, _ := carried(map[string]string{c.file: c.text})
		if len(result.Credentials) != 1 || result.Credentials[0].Path != c.want {
			t.Errorf("%q: brokered %v, want the path %s", c.text, result.Credentials, c.want)
		}
	}
}

func TestATokenIsBrokeredForARegistryThatAnotherFileNames(t *testing.T) {
	settings := map[string]string{
		".npmrc":               "//m.test/:_authToken=planted\n",
		".config/pip/pip.conf": "[global]\nindex-url = https://m.test\n",
	}
	if result, _ := carried(settings); len(result.Credentials) != 0 {
		t.Errorf("brokered %v, and no npm registry is named", result.Credentials)
	}
	settings[".yarnrc"] = "registry https://m.test\n"
	if result, text := carried(settings); len(result.Credentials) != 1 || !strings.Contains(text, ":_authToken=") {
		t.Errorf("brokered %v in:\n%s", result.Credentials, text)
	}
}
