package ecosystem

import (
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	"asb/test/harness"
	"asb/test/network/fixture"
)

const (
	ageNotice = "holds back releases younger than"
	older     = "1.0.0"
	younger   = "1.0.1"
)

// publishReleases gives a package an old release and one of that age. With no age, the registry gives no times.
func publishReleases(m *mirror, name string, age time.Duration) {
	var versions []string
	for _, version := range []string{older, younger} {
		manifest := fmt.Sprintf(`"name": %q, "version": %q`, name, version)
		path := fmt.Sprintf("%s/-/%[1]s-%s.tgz", name, version)
		tarball := m.gzip(m.tar(files{"package/package.json": "{" + manifest + "}"}))
		sum := sha512.Sum512([]byte(tarball))
		m.put(path, tarball)
		versions = append(versions, fmt.Sprintf(`%q: {%s, "dist": {"tarball": %q, "integrity": "sha512-%s"}}`,
			version, manifest, m.url+path, base64.StdEncoding.EncodeToString(sum[:])))
	}
	ago := func(d time.Duration) string { return time.Now().Add(-d).UTC().Format("2006-01-02T15:04:05.000Z") }
	times := ""
	if age > 0 {
		times = fmt.Sprintf(`"time": {"modified": %q, %q: %[1]q, %[3]q: %q},`, ago(age), younger, older,
			ago(999*time.Hour))
	}
	m.put(name, fmt.Sprintf(`{"name": %q, "dist-tags": {"latest": %q}, %s "versions": {%s}}`,
		name, younger, times, strings.Join(versions, ",")))
}

// A shopper is an account whose registry has young releases.
type shopper struct {
	account
	program string
}

func newShopper(t *testing.T, name string) shopper {
	fixture.DNS(t)
	for _, m := range nodeManagers() {
		if m.name != name {
			continue
		}
		if !m.quick && !everything() {
			t.Skip("only under make test-ecosystem")
		}
		harness.Need(t, strings.Fields(m.programs)...)
		a := account{manager: m, World: harness.New(t), mirror: newMirror(t, true)}.open(t)
		a.mirror.put("-/npm/v1/security/advisories/bulk", "{}")
		publishReleases(a.mirror, "hour", time.Hour)
		publishReleases(a.mirror, "days", 50*time.Hour)
		publishReleases(a.mirror, "timeless", 0)
		s := shopper{a, strings.Fields(m.install)[0]}
		s.startOver()
		return s
	}
	t.Fatalf("there is no manager %s", name)
	return shopper{}
}

func (s shopper) startOver() {
	s.Host("rm -rf node_modules *lock*").OK()
	s.Write("package.json", `{"name": "project", "version": "1.0.0", "license": "MIT"}`)
	if s.program == "yarn" {
		s.Write(".yarnrc.yml", "nodeLinker: node-modules\n")
	}
}

// gets runs a command in which MANAGER stands for the program, and checks which version of a package it left.
func (s shopper) gets(name, version, command string) harness.Result {
	s.T.Helper()
	result := s.Host(strings.ReplaceAll(command, "MANAGER", s.program)).OK()
	if got := s.Read("node_modules/" + name + "/package.json"); !strings.Contains(got, version) {
		s.T.Errorf("%s installed %s, want %s", command, got, version)
	}
	return result
}

func TestAYoungReleaseIsHeldBack(t *testing.T) {
	for _, name := range []string{"npm", "npm-node24", "bun"} {
		t.Run(name, func(t *testing.T) {
			s := newShopper(t, name)
			s.gets("hour", older, "asb MANAGER add hour timeless").Has(ageNotice+" 1d", "--min-release-age none")
			s.gets("timeless", younger, "true")
			s.startOver()
			s.gets("hour", younger, "asb --min-release-age none MANAGER add hour").Lacks(ageNotice)
			s.gets("hour", younger, "rm -r node_modules && asb MANAGER install").Lacks("asb:")
			if everything() {
				s.gets("days", older, "asb --min-release-age 3d MANAGER add days").Has(ageNotice + " 3d")
				s.gets("hour", younger, "true")
			}
		})
	}
}

func TestTheUsersOwnAgeWins(t *testing.T) {
	for name, setting := range map[string][2]string{
		"npm-node24": {"~/.npmrc", "min-release-age=0\r\n"},
		"bun":        {"bunfig.toml", "[install]\nminimumReleaseAge = 60\n"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShopper(t, name)
			s.Host(fmt.Sprintf("printf %q >> %s", setting[1], setting[0])).OK()
			s.gets("hour", younger, "asb MANAGER add hour").Lacks(ageNotice)
		})
	}
}

func TestWhatTheUserHasPublishedIsNotHeldBack(t *testing.T) {
	for _, name := range []string{"npm", "npm-node24", "bun"} {
		t.Run(name, func(t *testing.T) {
			s := newShopper(t, name)
			s.Write("~/library/package.json", `{"name": "hour", "version": "2.0.0"}`)
			if everything() {
				s.Host("cd ~/library && asb " + s.program + " publish --dry-run").OK()
				s.gets("hour", older, "asb MANAGER add hour")
				s.startOver()
			}
			s.Host("cd ~/library && asb " + s.program + " publish").OK()
			s.gets("hour", younger, "asb MANAGER add hour")
		})
	}
}

// These would fail on a registry that gives no times, and asb cannot know that of a mirror.
func TestNoAgeIsSetWhereItCouldFailAnInstall(t *testing.T) {
	s := newShopper(t, "pnpm10")
	s.gets("timeless", younger, "asb MANAGER add timeless").Has("sets no release age").Lacks(ageNotice)
}

func TestALongerAgeThanPnpmsOwn(t *testing.T) {
	for _, name := range []string{"pnpm11", "pnpm12"} {
		t.Run(name, func(t *testing.T) {
			s := newShopper(t, name)
			s.gets("days", older, "asb --min-release-age 3d MANAGER add days timeless").Has(ageNotice)
			s.startOver()
			s.gets("days", younger, "asb MANAGER add days").Lacks(ageNotice)
			s.gets("days", younger, "rm -r node_modules && asb --min-release-age 3d MANAGER install").Lacks(ageNotice)
		})
	}
}

// npm 11.10 to 11.13 cannot prepare one under their own min-release-age.
func TestAGitDependencyInstallsUnderTheAge(t *testing.T) {
	s := newShopper(t, "npm-node24")
	s.Write("library/package.json", `{"name": "library", "version": "1.0.0", "scripts": {"prepare": "true"}}`)
	s.Host("cd library && git init -q && git add . && " +
		"git -c user.name=A -c user.email=a@example.test commit -qm a").OK()
	s.gets("hour", older, "asb MANAGER add hour git+file://$PWD/library")
}
