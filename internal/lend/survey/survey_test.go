package survey

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"asb/internal/lend/exposure"
	"asb/internal/store"
)

// A place is a root, with room beside it for asb's state and for other directories.
type place struct {
	*testing.T
	top, root string
	q         Question
}

func newPlace(t *testing.T, script string) *place {
	top, _ := filepath.EvalSymlinks(t.TempDir())
	p := &place{T: t, top: top, root: top + "/root"}
	p.q = Question{State: store.Dir(top + "/state"), Hiding: Hiding{Project: p.root}}
	p.must(os.Mkdir(p.root, 0o700))
	p.sh(script)
	return p
}

func (p *place) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

// sh runs a script in the root. Its function f makes files, and the directories above them.
func (p *place) sh(script string) {
	p.Helper()
	cmd := exec.Command("sh", "-ec", `f() { for p; do mkdir -p "$(dirname "$p")"; echo x >"$p"; done; }; `+script)
	cmd.Dir = p.root
	if out, err := cmd.CombinedOutput(); err != nil {
		p.Fatalf("%v: %s", err, out)
	}
}

// settle waits until what has changed is no longer too fresh for a cache.
func settle() { time.Sleep(30 * time.Millisecond) }

func (p *place) survey(roots ...Root) *Survey {
	s := New(p.q)
	p.Cleanup(s.Close)
	if roots == nil {
		roots = []Root{{Path: p.root, Wants: Writable}}
	}
	s.Add(roots...)
	return s
}

func (p *place) expect(got []string, want string) {
	p.Helper()
	for i, path := range got {
		got[i], _ = filepath.Rel(p.root, path)
	}
	if all := strings.Join(got, " "); all != want {
		p.Errorf("got  %s\nwant %s", all, want)
	}
}

func (p *place) linked(s *Survey) (names []string) {
	s.Refresh(HardLink)
	for _, file := range s.Linked([]string{p.root}) {
		names = append(names, file.Names...)
	}
	return names
}

func TestOneWalkFindsEveryKind(t *testing.T) {
	p := newPlace(t, `f .env a/.env.example a/b/id_rsa a/b/x.pem .git/HEAD .git/.env bare/HEAD sub/.git a/.envrc
		f a/bin/git tools/git ../store plain; ln ../store a/b/shared; ln -s a link; ln -s a .vscode`)
	p.q.Path = "/usr/bin:bin"
	p.q.Hiding, _ = ParseHiding(p.root, []string{"*.pem"}, nil)
	s := p.survey(Root{Path: p.root, Wants: Writable | Symlink})
	p.expect(s.Find(EnvFile), ".env a/.env.example")
	p.expect(s.Find(Lookalike), "a/.envrc a/b/id_rsa a/b/x.pem")
	p.expect(s.Find(Denied), "a/b/x.pem")
	p.expect(s.Find(Repository), ". bare sub")
	p.expect(s.Find(HostRuns), ".vscode a/.envrc a/bin/git bare/HEAD")
	p.expect(s.Find(Symlink), ".vscode link")
	p.expect(p.linked(s), "a/b/shared")
}

func TestOnlyWhatIsKnownToBeADependencyTreeIsSkipped(t *testing.T) {
	p := newPlace(t, `for d in vendor target venv .yarn node_modules go/vendor rust/target py/.venv
		do f $d/x/.env; done
		f go/vendor/modules.txt rust/target/CACHEDIR.TAG py/.venv/pyvenv.cfg py/.venv/.env`)
	p.expect(p.survey().Find(EnvFile), ".yarn/x/.env py/.venv/.env target/x/.env vendor/x/.env venv/x/.env")
}

func TestAPlantedMarkEndsNoSearch(t *testing.T) {
	p := newPlace(t, `f mine/vendor/x/.env`)
	if exposure.Identity(p.root) == "" {
		t.Skip("the file system keeps no birth times")
	}
	lease, err := exposure.Lend(p.q.State, []string{p.root})
	p.must(err)
	p.sh(`f mine/vendor/modules.txt installed/vendor/modules.txt installed/vendor/x/.env`)
	p.must(lease.Close())
	p.expect(p.survey().Find(EnvFile), "mine/vendor/x/.env")
}

func TestPatternsReachVendoredCodeButNotInstalledPackages(t *testing.T) {
	p := newPlace(t, `f vendor/modules.txt vendor/a/b/k.pem node_modules/a/k.pem`)
	p.q.Hiding, _ = ParseHiding(p.root, []string{"*.pem"}, nil)
	s := p.survey()
	p.expect(s.Find(Denied), "vendor/a/b/k.pem")
	s.Add(Root{Path: p.root + "/vendor/a", Wants: Denied}, Root{Path: p.root + "/node_modules/a", Wants: Denied})
	p.expect(s.Find(Denied), "node_modules/a/k.pem vendor/a/b/k.pem")
}

func TestNoDirectoryIsWalkedTwice(t *testing.T) {
	p := newPlace(t, `f .env project/.env project/share/.env`)
	s := p.survey(
		Root{Path: p.root + "/project", Wants: Writable}, Root{Path: p.root, Wants: Readable},
		Root{Path: p.root + "/project/share", Wants: Readable})
	p.expect(s.Find(EnvFile), ".env project/.env project/share/.env")
	nodes := 0
	for _, tree := range s.all() {
		if tree.Wants != 0 {
			nodes += len(tree.nodes)
		}
	}
	if nodes != 3 {
		t.Errorf("three directories have %d nodes", nodes)
	}
}

func TestTheCacheSparesWhatHasNotChanged(t *testing.T) {
	p := newPlace(t, `f a/b/.env c/file`)
	settle()
	p.survey().Save()
	again := p.survey()
	if p.expect(again.Find(EnvFile), "a/b/.env"); again.all()[0].unsaved {
		t.Error("an unchanged root was read again")
	}
	// Setting the modification time back does not get a file past the cache.
	p.sh(`touch -r c ../was; f c/.env; touch -r ../was c`)
	p.expect(p.survey().Find(EnvFile), "a/b/.env c/.env")

	cache := again.all()[0].cache()
	whole, err := os.ReadFile(cache)
	p.must(err)
	for size := range whole {
		p.must(os.WriteFile(cache, whole[:size], 0o600))
		s := p.survey()
		p.expect(s.Find(EnvFile), "a/b/.env c/.env")
		s.Close()
	}
}

func TestARootIsFollowedThroughARename(t *testing.T) {
	p := newPlace(t, `f a/file`)
	s := p.survey()
	moved := s.Follow()
	if m := moved(); m != nil {
		t.Errorf("nothing was renamed, and yet: %v", m)
	}
	p.sh(`cd ..; mkdir up; mv root up/new; f up/new/a/.env root/b/.env`)
	s.Refresh(EnvFile)
	want := Found{p.root + "/a/.env", p.root + "/a/.env", p.top + "/up/new/a/.env"}
	if got := s.Each(EnvFile); !slices.Equal(got, []Found{want}) {
		t.Errorf("found %v", got)
	}
	if m := moved(); m.Path(want.Path) != want.Now || moved() != nil {
		t.Errorf("the moves are %v", m)
	}
}

func TestWhatCannotBeReadIsReported(t *testing.T) {
	p := newPlace(t, `f closed/.env unlisted/.env; chmod 0 closed; chmod 100 unlisted`)
	defer p.sh(`chmod 700 closed unlisted`)
	root, err := os.OpenRoot(p.root)
	p.must(err)
	defer root.Close()
	p.must(root.MkdirAll(strings.Repeat(strings.Repeat("n", 200)+"/", 21), 0o700))
	s := p.survey()
	p.expect(s.Find(Closed), "closed unlisted")
	if deep := s.Find(Unsearched); len(deep) != 1 {
		t.Errorf("%d directories are too deep", len(deep))
	}
}

func TestHardLinks(t *testing.T) {
	const project = `f own file .git/objects/pack/p.pack ../store; ln own twin
		for i in $(seq 30); do f node_modules/.pnpm/p$i/lib/index.js; done`
	for script, want := range map[string]string{
		`true`:                               "",
		`ln ../store new`:                    "new",
		`ln file ../out`:                     "file",
		`ln own ../out`:                      "own twin",
		`ln file node_modules/in`:            "",
		`ln .git/objects/pack/p.pack ../out`: ".git/objects/pack/p.pack",

		`ln ../store node_modules/.pnpm/p7; f node_modules/.modules.yaml`: "node_modules/.pnpm/p7/store",
		`f venv/pyvenv.cfg; mkdir venv/lib; ln ../store venv/lib`:         "venv/lib/store",
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			p := newPlace(t, project)
			settle()
			running := p.survey()
			running.Save()
			p.sh(script)
			settle()
			p.expect(p.linked(running), want)
			p.expect(p.linked(p.survey()), want)
		})
	}
}

// After any changes, a survey that was kept up and one that starts from the cache agree with a plain walk.
func TestAgainstAPlainWalk(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			p, random := newPlace(t, "true"), rand.New(rand.NewPCG(seed, 0))
			running := p.survey()
			for range 12 {
				for range 10 {
					changeAtRandom(p.root, random)
				}
				settle()
				running.Refresh(EnvFile)
				fresh, want := p.survey(), plainWalk(p)
				p.expect(running.Find(EnvFile), want)
				p.expect(fresh.Find(EnvFile), want)
				fresh.Save()
			}
		})
	}
}

// changeAtRandom ignores errors: most of its paths lead nowhere.
func changeAtRandom(root string, random *rand.Rand) {
	dir := func() string {
		path := root
		for range 1 + random.IntN(3) {
			path += "/" + []string{"a", "b", "vendor"}[random.IntN(3)]
		}
		return path
	}
	switch path := dir(); random.IntN(8) {
	case 0:
		_ = os.RemoveAll(path)
	case 1:
		_ = os.Rename(path, dir())
	case 2:
		to := dir()
		_ = errors.Join(os.Rename(path, to), os.Symlink(to, path))
	case 3:
		_ = os.WriteFile(path+"/modules.txt", nil, 0o600)
	case 4:
		_ = os.Remove(path + "/modules.txt")
	default:
		_ = errors.Join(os.MkdirAll(path, 0o700), os.WriteFile(path+"/.env", nil, 0o600))
	}
}

func plainWalk(p *place) string {
	var found []string
	p.must(filepath.WalkDir(p.root, func(path string, e fs.DirEntry, err error) error {
		rel, _ := filepath.Rel(p.root, path)
		if _, noMark := os.Lstat(path + "/modules.txt"); e.IsDir() && e.Name() == "vendor" && noMark == nil {
			if _, err := os.Lstat(path + "/.env"); err == nil {
				found = append(found, rel+"/.env")
			}
			return fs.SkipDir
		}
		if e.Name() == ".env" {
			found = append(found, rel)
		}
		return err
	}))
	slices.Sort(found)
	return strings.Join(found, " ")
}
