package config

import (
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"asb/internal/hint"
	"asb/internal/lend/exposure"
	"asb/internal/plan"
	"asb/internal/rule"
	"asb/internal/store"
)

// A world is a home with a project in it, which is the current directory.
type world struct {
	*testing.T
	Sources
	home, user, project string // the last two are the configs
}

func newWorld(t *testing.T) *world {
	home, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	for _, k := range keys(new(Settings)) {
		if k.variable != "" {
			t.Setenv(k.variable, "")
		}
	}
	t.Setenv("ASB_CONFIG", "")
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", home+"/.config")
	must(t, os.Mkdir(home+"/p", 0o755))
	t.Chdir(home + "/p")
	return &world{
		t,
		Sources{State: store.Dir(home + "/state"), Project: home + "/p"},
		home,
		home + "/.config/asb/config.yaml",
		home + "/p/.asb.yaml",
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}

func (w *world) write(path, content string) {
	must(w, os.MkdirAll(filepath.Dir(path), 0o755))
	must(w, os.WriteFile(path, []byte(content), 0o644))
}

func (w *world) try(args ...string) (*Loaded, error) {
	w.Flags = new(Flags)
	fs := pflag.NewFlagSet("", pflag.ContinueOnError)
	w.Flags.Register(fs)
	if err := fs.Parse(args); err != nil {
		return nil, err
	}
	return Load(w.Sources)
}

func (w *world) load(args ...string) *Loaded {
	w.Helper()
	l, err := w.try(args...)
	must(w, err)
	return l
}

func (w *world) approve() { must(w, w.load().Files[1].Approve(w.State)) }

// refused checks that the error and its hints hold every one of wants.
func refused(t testing.TB, err error, wants ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want %q", wants)
	}
	said := err.Error() + "\n" + strings.Join(hint.Of(err), "\n")
	for _, want := range wants {
		if !strings.Contains(said, want) {
			t.Errorf("want %q in:\n%s", want, said)
		}
	}
}

func hosts(rules ...string) []rule.Host {
	parsed, _ := each(rules, rule.ParseHost)
	return parsed
}

func TestDefaults(t *testing.T) {
	w := newWorld(t)
	s := w.load().Settings
	equal(
		t,
		s.Network,
		Network{
			Enabled:       true,
			DefaultPolicy: PolicyDeny,
			Presets:       []string{"packages", "git-hosts"},
			Mode:          plan.ModeTransparent,
			Uploads:       UploadsAuto,
		},
	)
	equal(t, s.Filesystem, Filesystem{Home: HomeProject, TmpExec: true})
	equal(t, s.Resources, plan.Resources{Pids: plan.Cap[int64]{Value: 2048}})
	equal(t, s.Env.Pass, PassAuto)
	equal(t, s.Files, []string{w.user, w.project})
	w.LongLived = true
	s = w.load().Settings
	equal(
		t,
		s.Resources,
		plan.Resources{
			CPUs:   plan.Cap[float64]{Value: 4},
			Memory: plan.Cap[int64]{Value: 16 << 30},
			Pids:   plan.Cap[int64]{Value: 2048},
		},
	)
	equal(t, s.Filesystem.TmpExec, false)
}

func TestLayers(t *testing.T) {
	w := newWorld(t)
	w.write(
		w.user,
		"network: {allow: [a.test], presets: [models, packages]}\n"+
			"resources: {cpus: 1, memory: 1g, pids: 100, timeout: 1h}\nfilesystem: {allow_write: [lib, ~/x]}",
	)
	w.write(
		w.project,
		"network: {allow: [b.test], presets: [git-hosts]}\n"+
			"resources: {cpus: 2, memory: 2g, pids: 200}\nfilesystem: {shares: [{path: ../lib}]}",
	)
	w.approve()
	t.Setenv("ASB_CPUS", "3")
	t.Setenv("ASB_MEMORY", "3g")
	l := w.load("--cpus", "4", "--allow", "c.test", "--ro", "~/x")
	equal(
		t,
		l.Settings.Resources,
		plan.Resources{
			CPUs:    plan.Cap[float64]{Value: 4, Required: true},
			Memory:  plan.Cap[int64]{Value: 3 << 30, Required: true},
			Pids:    plan.Cap[int64]{Value: 200, Required: true},
			Timeout: time.Hour,
		},
	)
	equal(t, l.Settings.Network.Allow, hosts("a.test", "b.test", "c.test"))
	equal(t, l.Settings.Network.Presets, []string{"git-hosts"})
	equal(
		t,
		l.Settings.Filesystem.Shares,
		[]Share{
			{Path: w.home + "/.config/asb/lib", Writable: true},
			{Path: w.home + "/lib", Writable: false},
			{Path: w.home + "/x", Writable: false},
		},
	)
	var origins []string
	for _, v := range l.Values() {
		if strings.HasPrefix(v.Key, "resources.") || v.Key == "network.presets" {
			origins = append(origins, v.Text+" "+v.Origin.String())
		}
	}
	equal(t, origins,
		[]string{"git-hosts .asb.yaml:1", "4 --cpus", "3g ASB_MEMORY", "200 .asb.yaml:2", "1h0m0s " + w.user + ":2"})
}

func TestFlags(t *testing.T) {
	w := newWorld(t)
	s := w.load(
		strings.Fields(
			`--name n --read-only --no-network --deny d.test --ask --add-host A.test:::1
		--publish 8080-8081:80-81 --publish 8081
		--host-port 5432 --rw ../w --hide *.pem --hide a/b --show ./x
		--socket /s --device /dev/d --ssh-agent --env A --env B=1,2=3
		--secret T@a.test --secret T@b.test --home tmp --agent claude --timeout 90 --tmp-exec=false --image r.tar`,
		)...).Settings
	equal(
		t,
		s.Network,
		Network{
			DefaultPolicy: PolicyAsk,
			Presets:       s.Network.Presets,
			DenyList:      hosts("d.test"),
			Mode:          plan.ModeTransparent,
			Uploads:       UploadsAuto,
			Hosts: map[string]netip.Addr{
				"a.test": netip.IPv6Loopback(),
			},
			Publish:   []plan.Port{{Host: 8080, Inside: 80}, {Host: 8081, Inside: 8081}},
			HostPorts: []uint16{5432},
		},
	)
	equal(
		t,
		s.Filesystem,
		Filesystem{
			true,
			HomeTmp,
			[]Share{{Path: w.home + "/w", Writable: true}},
			[]string{"*.pem", "a/b", w.Project + "/a/b"},
			[]string{w.Project + "/x"},
			[]string{"/s"},
			[]string{"/dev/d"},
			false,
			false,
		},
	)
	equal(t, s.Env, Env{PassAuto, nil, []string{"A"}, map[string]string{"B": "1,2=3"}})
	equal(t, s.Secrets, []Secret{{Env: "T", Hosts: hosts("a.test", "b.test")}})
	equal(t, []string{s.Name, s.Agent.Name, s.Image.Base}, []string{"n", "claude", w.Project + "/r.tar"})
	equal(t, s.Resources.Timeout, 90*time.Second)
	equal(t, s.SSH.Agent, true)
	w.load("--pids", "9", "--name", "x", "--pids", "8")
	equal(t, w.Flags.Changed(), []string{"name", "pids"})
	name, err := w.Flags.Name()
	must(t, err)
	equal(t, name, "x")
}

func TestVariables(t *testing.T) {
	w := newWorld(t)
	for name, value := range map[string]string{
		"ASB_PORTS": "3000, 8080:80", "ASB_NETWORK": "none", "ASB_UID": "0", "ASB_USER": "dev",
		"ASB_READONLY": "1", "ASB_IMAGE": "debian:12", "ASB_WORKSPACE": "~/w",
		"ASB_HOME": "h", "ASB_PIDS_LIMIT": "none",
	} {
		t.Setenv(name, value)
	}
	s := w.load().Settings
	equal(t, s.Network.Publish, []plan.Port{{Host: 3000, Inside: 3000}, {Host: 8080, Inside: 80}})
	equal(t, s.Network.Enabled, false)
	equal(t, s.Identity, Identity{UID: new(0), User: "dev"})
	equal(t, s.Image, Image{Base: "debian:12", ReadOnly: true})
	equal(t, []string{s.Workspace, s.Filesystem.Home}, []string{w.home + "/w", w.Project + "/h"})
	equal(t, s.Resources.Pids, plan.Cap[int64]{})
	t.Setenv("ASB_NETWORK", "proxi")
	_, err := w.try()
	refused(t, err, `ASB_NETWORK: unknown value "proxi"`, `did you mean "proxy"?`)
}

func TestNarrowingNeedsNoApproval(t *testing.T) {
	w := newWorld(t)
	w.write(w.user, "resources: {memory: 2g}")
	w.write(w.project, `
network: {enabled: false, deny_list: [a.test], allow: []}
filesystem: {cwd: ro, deny_read: [x]}
shell: {blocked_commands: [scp]}
resources: {cpus: 64, memory: 1g, pids: 100, timeout: 1m}`)
	l := w.load()
	equal(t, l.Files[1].Pending(), false)
	equal(
		t,
		l.Settings.Resources,
		plan.Resources{
			CPUs:    plan.Cap[float64]{Value: 64, Required: true},
			Memory:  plan.Cap[int64]{Value: 1 << 30, Required: true},
			Pids:    plan.Cap[int64]{Value: 100, Required: true},
			Timeout: time.Minute,
		},
	)
	equal(t, []bool{l.Settings.Network.Enabled, l.Settings.Filesystem.ReadOnly}, []bool{false, true})
	equal(t, len(l.Settings.Network.DenyList)+len(l.Settings.Filesystem.DenyRead)+len(l.Settings.Shell.BlockedCommands),
		3)
	w.LongLived = true // where 64 CPUs are more than the default
	equal(t, w.load().Files[1].Pending(), true)
}

func TestWideningWaitsForApproval(t *testing.T) {
	w := newWorld(t)
	w.write(
		w.user,
		"network: {enabled: false, default_policy: ask, presets: [models], mode: proxy, uploads: deny}\n"+
			"filesystem: {cwd: ro, home: tmp, tmp_exec: false}\n"+
			"env: {filter: false}\nssh: {agent: true}\nshell: {startup_files: true}\n"+
			"agent: {state: shared, login: plain, ide: true, clipboard: true, note: false}\nimage: {read_only: true}\n"+
			"review: {max_ignored_size: 1m, max_snapshot_size: 1m, snapshot: always}\n"+
			"terminal: {clipboard: deny}\nresources: {cpus: 1, memory: 1g, pids: 100, timeout: 1m}",
	)
	base := w.load().Settings
	cases := []string{
		"resources: {cpus: none}",
		"resources: {memory: 0}",
		"resources: {pids: none}",
		"resources: {timeout: 0}",
		"network: {presets: []}",
		"filesystem: {hard_links: keep}",
		"review: {home: shared}",
	}
	for _, k := range keys(new(Settings)).inFiles() {
		if k.narrows.doc != "always" && k.narrows.doc != "`"+k.sample()+"`" &&
			k.name != keyAgents { // no approval lets a project define one
			cases = append(cases, nest(k.name, k.sample()))
		}
	}
	for _, content := range cases {
		w.write(w.project, content)
		tightens := slices.ContainsFunc([]string{
			"presets", "default_policy", "{http:", "filter", "ssh:", "shell:", "state:", "login:", "ide:",
			"agent: {clipboard",
		}, func(part string) bool { return strings.Contains(content, part) })
		if l := w.load(); !l.Files[1].Pending() || reflect.DeepEqual(l.Settings, base) == tightens {
			t.Errorf("%s: without approval, it should apply only if it tightens", content)
		}
		w.approve()
		if l := w.load(); l.Files[1].Pending() || reflect.DeepEqual(l.Settings, base) {
			t.Errorf("%s: not applied after approval", content)
		}
	}
}

func nest(name, value string) string {
	if section, rest, ok := strings.Cut(name, "."); ok {
		return section + ": {" + rest + ": " + value + "}"
	}
	return name + ": " + value
}

func TestApprovalIsOfTheBytesThatWereRead(t *testing.T) {
	w := newWorld(t)
	w.write(w.project, "network: {allow: [shown.test]}")
	l := w.load()
	w.write(w.project, "network: {allow: [swapped.test]}")
	must(t, l.Files[1].Approve(w.State))
	must(t, l.Merge())
	equal(t, l.Settings.Network.Allow, hosts("shown.test"))
	equal(t, w.load().Files[1].Pending(), true)

	w.write(w.home+"/q/.asb.yaml", "network: {allow: [shown.test]}")
	w.Project = w.home + "/q"
	equal(t, w.load().Files[1].Pending(), true)
}

func TestNamedConfigInReachNeedsApproval(t *testing.T) {
	w := newWorld(t)
	for _, path := range []string{"/own.yaml", "/p/in.yaml", "/other/c.yaml", "/state/homes/h/c.yaml"} {
		w.write(w.home+path, "network: {allow: [a.test]}")
	}
	must(t, os.MkdirAll(string(w.State.Project(w.home+"/other")), 0o700))
	must(t, exposure.WorkOn(w.State, w.home+"/other"))
	must(t, os.Symlink("p/in.yaml", w.home+"/inward.yaml"))
	must(t, os.Symlink("..", w.home+"/p/outward"))
	for path, pending := range map[string]bool{
		"../own.yaml": false, "in.yaml": true, "../inward.yaml": true, "outward/own.yaml": true,
		"../other/c.yaml": true, "../state/homes/h/c.yaml": true, ".././p/in.yaml": true,
	} {
		l := w.load("--config", path)
		if l.Files[0].Pending() != pending || (l.Settings.Network.Allow == nil) != pending ||
			!slices.Contains(l.Settings.Files, w.user) {
			t.Errorf("%s: pending %v, allow %v, files %v", path, l.Files[0].Pending(), l.Settings.Network.Allow,
				l.Settings.Files)
		}
	}
	t.Setenv("ASB_CONFIG", "in.yaml")
	equal(t, w.load().Files[0].Pending(), true)
	_, err := w.try("--config", "missing.yaml")
	refused(t, err, "missing.yaml does not exist")
}

func TestProjectConfigMustBeRegular(t *testing.T) {
	w := newWorld(t)
	w.write(w.home+"/private", "hunter2: x")
	for want, plant := range map[string]func() error{
		"is a symbolic link": func() error { return os.Symlink("../private", w.project) },
		"not a regular file": func() error { return syscall.Mkfifo(w.project, 0o600) },
		"not a regular":      func() error { return os.Mkdir(w.project, 0o700) },
	} {
		must(t, plant())
		_, err := w.try()
		refused(t, err, want)
		must(t, os.Remove(w.project))
	}
}
