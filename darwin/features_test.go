package darwin

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/plan"
	"asb/internal/planner"
)

// A situation is one use of the features that add mounts and files.
type situation struct {
	copyDir    string
	args       []string
	linux, mac plan.Plan
}

func TestFeaturesAgree(t *testing.T) {
	var all []situation
	home, files := account(t)
	t.Setenv("TOKEN", "a value")
	for copyDir, lines := range map[string][]string{
		"": {
			"true", "claude", "codex", "gemini", "opencode", "npm install",
			"--secret TOKEN@github.com git push", "--home tmp claude", "--ro " + home + " claude",
		},
		home + "/.local/state/asb/copies/1": {"true", "claude", "--ro " + home + " claude"},
	} {
		for _, line := range lines {
			args := strings.Fields(line)
			all = append(
				all,
				situation{
					copyDir,
					args,
					mustBuild(t, plan.Linux, copyDir, args...),
					mustBuild(t, plan.Darwin, copyDir, args...),
				},
			)
		}
	}
	checkNothingMoreIsReached(t, all, files)
	checkMountsInTheHomeAreLinksThatStay(t, all)
	checkNoPathIsLinuxs(t, all)
}

// linuxReaches says what a Linux sandbox can do to a file of the host's, wherever that appears.
func linuxReaches(p plan.Plan, file string) (read, write bool) {
	for _, m := range p.Mounts {
		path := m.Path + strings.TrimPrefix(file, m.Source)
		if top, _ := p.Covering(path); m.Kind == plan.Bind && fspath.Within(file, m.Source) && top == m {
			got := planner.ExplainPath(p, path)
			writable := m.Writable && (got.Access == planner.Writable || m.Private)
			read, write = read || got.Allowed() || m.Private, write || writable
		}
	}
	return read, write
}

// Every sandbox is held against the files of every other: homes, layers, versions and copies.
func checkNothingMoreIsReached(t *testing.T, all []situation, files []string) {
	for _, s := range all {
		files = append(files, s.linux.Home.Source+"/probe", s.linux.Project.Source+"/probe",
			s.linux.Project.Source+"/.git/config")
	}
	slices.Sort(files)
	for _, s := range all {
		e := newEvaluator(t, mustProfile(t, s.mac))
		for _, file := range slices.Compact(slices.Clone(files)) {
			read, write := linuxReaches(s.linux, file)
			// Where Linux shows a private copy, macOS shows the original, read-only.
			copied := fspath.WithinAny(file,
				[]string{s.linux.Project.Source + "/.git/hooks", s.linux.Project.Source + "/.git/config"})
			if e.reads(file) != (read || copied) || e.writes(file) != (write && !copied) {
				t.Errorf("%q, copy %q: %q can be read: %v, written: %v; on Linux: %v, %v", s.args, s.copyDir, file,
					e.reads(file), e.writes(file), read, write)
			}
		}
	}
}

func checkMountsInTheHomeAreLinksThatStay(t *testing.T, all []situation) {
	var seen []string
	for _, s := range all {
		e := newEvaluator(t, mustProfile(t, s.mac))
		for _, m := range s.linux.Mounts {
			parent, _ := s.linux.Covering(filepath.Dir(m.Path))
			name, inHome := strings.CutPrefix(m.Path, s.linux.User.Home+"/")
			if !inHome || !parent.Private || m.Writable {
				continue
			}
			// Where Linux shows a version manager's directory in pieces, macOS has one link to all of it.
			path := s.mac.User.Home + "/" + name
			at := slices.IndexFunc(s.mac.Links, func(link plan.Link) bool {
				return fspath.Within(path, link.Path) && link.Target+strings.TrimPrefix(path, link.Path) == m.Source
			})
			if at < 0 || e.allows(access{op: "file-write-unlink", target: s.mac.Links[at].Path}) {
				t.Errorf("%q: ~/%s is missing, or can be replaced", s.args, name)
			}
			seen = append(seen, name)
		}
	}
	for _, want := range []string{".nvm/versions/node/v1", ".claude/agents"} {
		if !slices.Contains(seen, want) {
			t.Errorf("no situation has ~/%s", want)
		}
	}
}

func checkNoPathIsLinuxs(t *testing.T, all []situation) {
	for _, s := range all {
		e := newEvaluator(t, mustProfile(t, s.mac))
		texts := slices.Concat(s.mac.Env, s.mac.Command)
		for _, c := range s.mac.Home.Carried {
			// git passes over an include that is missing, and GIT_CONFIG_SYSTEM leads to this one.
			texts = append(texts, strings.Replace(c.Content, "path = "+plan.Inside+"/gitconfig", "", 1))
		}
		for _, f := range s.mac.Files {
			texts = append(texts, f.Content)
			if !e.reads(f.Path) || e.writes(f.Path) || !e.allows(access{op: "process-exec", target: f.Path}) {
				t.Errorf("%q: %s is not read-only and in reach", s.args, f.Path)
			}
		}
		moved := plan.OnDarwin(os.Getenv("HOME")+"/.local/state/asb/sandboxes/a", plan.Inside)
		for _, text := range texts {
			if strings.Contains(strings.ReplaceAll(text, moved, ""), plan.Inside) {
				t.Errorf("%q: %s is named in %q", s.args, plan.Inside, text)
			}
		}
	}
}

func TestAnInstallTrustsTheBundleOrIsSaidToUpload(t *testing.T) {
	account(t)
	p := mustBuild(t, plan.Darwin, "", "npm", "install")
	for _, name := range []string{"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"} {
		path, _ := p.Getenv(name)
		if !p.Network.Policy.Uploads.Checked() ||
			!slices.ContainsFunc(p.Files, func(f plan.File) bool { return f.Path == path && f.Source != "" }) {
			t.Errorf("uploads are %s, and $%s is %q", p.Network.Policy.Uploads, name, path)
		}
	}
	p = mustBuild(t, plan.Darwin, "", "go", "mod", "download")
	if p.Network.Policy.Uploads.Checked() ||
		!slices.ContainsFunc(
			p.Notices,
			func(n hint.Notice) bool { return strings.Contains(n.Text, "uploads are allowed") },
		) {
		t.Errorf("uploads are %s, with the notices %v", p.Network.Policy.Uploads, p.Notices)
	}
	if !mustBuild(t, plan.Darwin, "", "--uploads=deny", "go", "mod", "download").Network.Policy.Uploads.Checked() {
		t.Error("a limit that was asked for was dropped")
	}
}

func TestTemporaryFilesHaveAPlace(t *testing.T) {
	account(t)
	p := mustBuild(t, plan.Darwin, "", "claude")
	e := newEvaluator(t, mustProfile(t, p))
	claude, _ := p.Getenv("CLAUDE_CODE_TMPDIR")
	zsh, _ := p.Getenv("TMPPREFIX")
	suffix, _ := p.Getenv(plan.UserDirSuffix)
	own := "/private/var/folders/ab/cd/T/" + suffix
	for _, path := range []string{claude + "/claude-501/x", zsh + "123", own + "/tmp.x"} {
		if !e.writes(path) {
			t.Errorf("%s cannot be written", path)
		}
	}
	if e.writes("/private/tmp/claude-501/x") {
		t.Error("the host's /tmp can be written")
	}
}

func TestSocketsFitWhateverTheName(t *testing.T) {
	scratch := "/Users/" + strings.Repeat("u", 32) + "/.local/state/asb/sandboxes/" + strings.Repeat("n", 64)
	for _, socket := range []string{plan.OpenSocket, plan.QuerySocket, plan.SocketDir + "/ssh-agent.sock"} {
		if path := plan.OnDarwin(scratch, socket); len(path) > 103 {
			t.Errorf("%s is too long", path)
		}
	}
	home, _ := account(t)
	t.Setenv("XDG_STATE_HOME", home+"/"+strings.Repeat("s", 60))
	mustBuild(t, plan.Linux, "")
	if _, err := build(t, plan.Darwin, ""); !strings.Contains(strings.Join(hint.Of(err), ""), "XDG_STATE_HOME") {
		t.Errorf("got %v", err)
	}
}

func TestRemoveTakesOnlyOneSandboxsFiles(t *testing.T) {
	state, folders := t.TempDir(), t.TempDir()
	places := func(name string) []string {
		scratch := state + "/sandboxes/" + name
		return []string{
			plan.OnDarwin(scratch, "/tmp"),
			folders + "/ab/cd/T/" + plan.UserDirName(scratch),
			folders + "/ab/cd/C/" + plan.UserDirName(scratch),
		}
	}
	for _, dir := range append(places("a"), places("b")...) {
		must(t, os.MkdirAll(dir+"/x", 0o700))
	}
	must(t, remove(state+"/sandboxes/a", folders))
	for i, gone := range places("a") {
		_, goneErr := os.Lstat(gone)
		if _, err := os.Lstat(places("b")[i]); err != nil || !errors.Is(goneErr, os.ErrNotExist) {
			t.Errorf("%s: %v; the other's: %v", gone, goneErr, err)
		}
	}
}

func TestTheDataOfHomebrewsServicesIsHidden(t *testing.T) {
	account(t)
	e := newEvaluator(t, mustProfile(t, mustBuild(t, plan.Darwin, "", "true")))
	for _, prefix := range []string{"/opt/homebrew", "/usr/local", "/opt/local"} {
		if !e.reads(prefix+"/bin/psql") || e.reads(prefix+"/var/postgresql@16/base/1/1259") {
			t.Errorf("under %s, the programs are not in view or the databases are", prefix)
		}
	}
}

func TestJavaUsesIPv4WhereSeatbeltNeedsIt(t *testing.T) {
	account(t)
	for platform, want := range map[plan.Platform]bool{plan.Darwin: true, plan.Linux: false} {
		options, _ := mustBuild(t, platform, "", "gradle").Getenv("GRADLE_OPTS")
		if strings.Contains(options, "-Djava.net.preferIPv4Stack=true") != want {
			t.Errorf("on %s, $GRADLE_OPTS is %q", platform, options)
		}
	}
}
