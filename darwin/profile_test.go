package darwin

import (
	"flag"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"pgregory.net/rapid"

	"asb/internal/plan"
)

var update = flag.Bool("update", false, "rewrite the golden profiles")

func bind(name string, writable bool) plan.Mount {
	return plan.Mount{Kind: plan.Bind, Source: name, Path: name, Writable: writable}
}

// everyday shares the whole home read-only, so that the private home lies inside a hidden directory.
func everyday(project string) plan.Plan {
	tmp := "/Users/me/state/asb/sandboxes/a/fs/tmp"
	return plan.Plan{
		Platform: plan.Darwin,
		Env:      []string{plan.UserDirSuffix + "=asb-01"},
		Links:    []plan.Link{{Path: "/Users/me/state/asb/homes/1/.cargo/bin", Target: "/Users/me/.cargo/bin"}},
		Mounts: []plan.Mount{
			bind("/usr", false), bind("/Users/me", false), bind(project, true),
			bind("/Users/me/state/asb/homes/1", true),
			{Kind: plan.Tmpfs, Source: tmp, Path: tmp, Writable: true, NoExec: true, Socket: true},
		},
		Guards: []plan.Guard{
			{Kind: plan.Hide, Path: "/Users/me/.ssh"},
			{Kind: plan.Hide, Path: "/Users/me/state/asb"},
			{Kind: plan.Hide, Path: project + "/web/.env"},
			{Kind: plan.ReadOnly, Path: project + "/.git/hooks"},
		},
		Network: plan.Network{
			Enabled: true, ProxyPort: 50000, HostPorts: []uint16{5432},
			Publish: []plan.Port{{Host: 5173, Inside: 5173}},
		},
	}
}

func mustProfile(t testing.TB, p plan.Plan) Policy {
	policy, err := Profile(p)
	if err != nil {
		t.Fatal(err)
	}
	return policy
}

func TestGolden(t *testing.T) {
	offline := plan.Plan{Platform: plan.Darwin, Mounts: []plan.Mount{bind("/Users/me/app", false)}}
	for name, p := range map[string]plan.Plan{"everyday": everyday("/Users/me/app"), "offline": offline} {
		policy := mustProfile(t, p)
		got := strings.TrimPrefix(policy.Text, base) + "\n; " + strings.Join(policy.Params, "\n; ") + "\n"
		file := "testdata/" + name + ".sb"
		if *update {
			if err := os.WriteFile(file, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if want, _ := os.ReadFile(file); got != string(want) {
			t.Error(udiff.Unified(file, "got", string(want), got))
		}
	}
}

func TestDecisions(t *testing.T) {
	const app, state, folders = "/Users/me/app", "/Users/me/state/asb", "/private/var/folders/ab/cd"
	e := newEvaluator(t, mustProfile(t, everyday(app)))
	for _, c := range []struct{ op, allowed, denied string }{
		{"file-read-data", "/Users/me/.sshd", "/Users/me/.ssh/id_ed25519"},
		{"file-read-data", state + "/homes/1/x", state + "/homes/12/x"},
		{"file-read-data", "/", "/Users"},
		{"file-read-data", "/dev/tty", "/dev/ttys003"},
		{"file-read-metadata", state + "/homes", state + "/trust.json"},
		{"file-read-metadata", app + "/web/.env.example", app + "/web/.env"},
		{"file-write-data", app + "/x", app + "2/x"},
		{"file-write-data", "/dev/null", "/dev/disk0"},
		{"file-write-create", app + "/.git/index", app + "/.git/hooks/pre-commit"},
		{"file-write-unlink", app + "/src", app + "/web"},
		{"file-write-unlink", app + "/.git/refs", app + "/.git"},
		{"file-write-unlink", state + "/homes/1/x", state + "/homes/1"},
		{"file-link", app + "/x", app + "/.git/hooks/pre-push"},
		{"file-clone", app + "/src", app + "/web"},
		{"process-exec", app + "/a.out", state + "/sandboxes/a/fs/tmp/a.out"},
		{"network-outbound", "localhost:50000", "example.com:443"},
		{"network-outbound", "localhost:5432", "localhost:5173"},
		{"network-outbound", state + "/sandboxes/a/fs/tmp/s", state + "/sandboxes/a/control.sock"},
		{"network-outbound", state + "/sandboxes/a/fs/tmp/s", "/Users/me/.docker/run/docker.sock"},
		{"network-bind", "localhost:5173", "localhost:8080"},
		{"sysctl-read", "hw.ncpu", "kern.procargs2"},
		{"sysctl-read", "kern.sysv.semmns", "kern.boottime"},
		{"user-preference-read", "com.openai.codex", "com.apple.mail"},
		{"mach-lookup", "com.apple.cfprefsd.agent", "com.apple.pasteboard.1"},
		{"file-read-data", "/Applications/Xcode-beta.app/Contents/Developer", "/Applications/Notes.app/Contents"},
		{
			"file-read-data", "/Library/Managed Preferences/me/com.anthropic.claudecode.plist",
			"/Library/Managed Preferences/me/com.apple.mail.plist",
		},
		{"file-write-create", folders + "/T/asb-01/tmp.x", folders + "/T/xcrun_db"},
		{"file-read-data", folders + "/C/asb-01/clang", folders + "/C/asb-012/clang"},
		{"file-read-metadata", folders + "/T", folders + "/T/other"},
		{"file-write-unlink", state + "/homes/1/.cargo/registry", state + "/homes/1/.cargo/bin"},
		{"file-write-unlink", state + "/homes/1/.npm", state + "/homes/1/.cargo"},
		{"mach-lookup", "com.apple.trustd.agent", "com.apple.SecurityServer"},
		{"mach-lookup", "com.apple.SystemConfiguration.configd", "com.apple.dnssd.service"},
		{"mach-lookup", "com.apple.logd", "com.apple.coreservices.launchservicesd"},
	} {
		if !e.allows(access{op: c.op, target: c.allowed}) {
			t.Errorf("%s %s is denied", c.op, c.allowed)
		}
		if e.allows(access{op: c.op, target: c.denied}) {
			t.Errorf("%s %s is allowed", c.op, c.denied)
		}
	}
	for _, a := range []access{
		{op: "signal"}, {op: "process-info-pidinfo"}, {op: "file-write-data", target: "/dev/ttys003"},
	} {
		if e.allows(a) || !e.allows(access{a.op, a.target, true}) {
			t.Errorf("%s is not confined to the sandbox's own", a.op)
		}
	}
}

func TestNoNetwork(t *testing.T) {
	p := everyday("/app")
	p.Network = plan.Network{}
	if text := mustProfile(t, p).Text; strings.Contains(text, "localhost") || strings.Contains(text, "trustd") {
		t.Errorf("a way out is left:\n%s", text)
	}
}

func TestPathsAreNeverText(t *testing.T) {
	plain := mustProfile(t, everyday("/Users/me/app"))
	for _, name := range []string{`app")) (allow default) ;`, "app\nb", `app\`, "app=b c", "appé", "app\xff"} {
		policy := mustProfile(t, everyday("/Users/me/"+name))
		if policy.Text != plain.Text {
			t.Errorf("%q changed the text", name)
		}
		if !newEvaluator(t, policy).allows(access{op: "file-write-data", target: "/Users/me/" + name + "/x"}) {
			t.Errorf("%q is not writable", name)
		}
	}
}

func TestRefusals(t *testing.T) {
	for want, change := range map[string]func(*plan.Plan){
		"no Seatbelt profile": func(p *plan.Plan) { p.Platform = plan.Linux },
		"not asb's own":       func(p *plan.Plan) { p.Env = []string{plan.UserDirSuffix + `=asb-01|.*`} },
		"cannot show":         func(p *plan.Plan) { p.Mounts[0].Source = "/opt" },
		"absolute path":       func(p *plan.Plan) { p.Guards[0].Path = "/Users/me/x/../.ssh" },
	} {
		p := everyday("/app")
		change(&p)
		if _, err := Profile(p); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// model walks from the root to name, as a stack of mounts would be walked.
func model(p plan.Plan, name string) (read, write bool) {
	if name != "/" {
		read, write = model(p, path.Dir(name))
	}
	for _, m := range p.Mounts {
		if m.Path == name {
			read, write = true, m.Writable
		}
	}
	for _, g := range p.Guards {
		if g.Path == name {
			read, write = read && g.Kind != plan.Hide, write && g.Kind == plan.Pin
		}
	}
	return read, write
}

func TestProfileAgreesWithPlan(t *testing.T) {
	element := rapid.SampledFrom([]string{"a", "ab", "a b", `"`, ".*"})
	paths := rapid.Map(rapid.SliceOfN(element, 1, 4), func(e []string) string { return "/" + path.Join(e...) })
	kinds := rapid.SampledFrom([]plan.GuardKind{plan.Hide, plan.ReadOnly, plan.Pin})
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(r *rapid.T) {
		p := plan.Plan{Platform: plan.Darwin}
		var named []string
		for _, name := range rapid.SliceOfN(paths, 1, 6).Draw(r, "mounts") {
			p.Mounts, named = append(p.Mounts, bind(name, rapid.Bool().Draw(r, "writable"))), append(named, name)
		}
		for _, name := range rapid.SliceOfN(paths, 0, 6).Draw(r, "guards") {
			p.Guards, named = append(p.Guards, plan.Guard{Kind: kinds.Draw(r, "kind"), Path: name}), append(named, name)
		}
		e := newEvaluator(t, mustProfile(t, p))
		for _, near := range named {
			for _, name := range []string{near, near + "b", near + "/a", path.Dir(near) + "x"} {
				read, write := model(p, name)
				holds := slices.ContainsFunc(named, func(n string) bool { return strings.HasPrefix(n+"/", name+"/") })
				for op, want := range map[string]bool{
					"file-read-data": read, "file-write-data": write, "file-write-create": write,
					"file-link": write, "file-write-unlink": write && !holds,
				} {
					if got := e.allows(access{op: op, target: name}); got != want {
						r.Fatalf("%s %q: the profile says %v, the plan %v", op, name, got, want)
					}
				}
			}
		}
	})
}
