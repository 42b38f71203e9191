package git

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestConfigThatSpellsTooMuchIsRefused(t *testing.T) {
	section := func(name, keys int) string {
		return `[a "` + strings.Repeat("x", name) + "\"]\n" + strings.Repeat("k\n", keys)
	}
	if _, err := ParseConfig(section(20, 100_000)); err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{section(1<<20, 100), section(1, maxEntries+1), strings.Repeat("[a]", maxEntries+1)} {
		if _, err := ParseConfig(text); err == nil {
			t.Errorf("%.20q, of %d bytes, was accepted", text, len(text))
		}
	}
}

func TestIncludesAreReadAsGitReadsThem(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	write(t, dir+"/real/git/config", "[include]\npath = ../beside\npath = ~/home\npath = missing\npath = :(optional)x")
	write(t, dir+"/real/beside", "[k]\nv = beside")
	write(t, dir+"/beside", "[k]\nv = beside the link")
	write(t, dir+"/home", "[k]\nv = home\n[include]\npath = deeper")
	write(t, dir+"/deeper", "[k]\nv = deeper")
	write(t, dir+"/real/git/x", "[k]\nv = optional")
	if err := os.Symlink("real/git", dir+"/link"); err != nil {
		t.Fatal(err)
	}
	file, err := Load(dir+"/link/config", dir, func(path string) Config {
		path, _ = filepath.EvalSymlinks(path)
		return ReadConfig(path)
	})
	want := git(t, dir, "config", "--includes", "-f", dir+"/link/config", "--get-all", "k.v")
	if got := strings.Join(file.All().All("k.v"), "\n") + "\n"; err != nil || got != want {
		t.Fatalf("got %q, %v; want %q", got, err, want)
	}
}

func TestIncludesAreBounded(t *testing.T) {
	reads := 0
	_, err := Load("/0", "/", func(string) (config Config) {
		reads++
		for i := range 8 {
			config = append(config, Entry{Section: "include", Name: "path", Value: fmt.Sprint("/", reads, "-", i)})
		}
		return config
	})
	if !errors.Is(err, ErrTooManyIncludes) || reads > maxIncludes+1 {
		t.Errorf("%d files were read: %v", reads, err)
	}
	circle := Config{{Section: "include", Name: "path", Value: "/0"}}
	if file, err := Load("/0", "/", func(string) Config { return circle }); err != nil || len(file.Files()) != 1 {
		t.Errorf("a circle gave %d files: %v", len(file.Files()), err)
	}
}

func TestOptionalPathCountsOnlyIfItIsThere(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	config, _ := ParseConfig("[core]\nhooksPath = first\nhooksPath = :(optional)~/second")
	before := config.Path("core.hookspath", "/tree", dir)
	write(t, dir+"/second", "")
	if after := config.Path("core.hookspath", "/tree", dir); before != "/tree/first" || after != dir+"/second" {
		t.Fatalf("%s, and then %s", before, after)
	}
}

func TestPointersEndWhereTheyDoForGit(t *testing.T) {
	if dir, ok := ParseGitFile([]byte("gitdir: a \x00b\r\n")); dir != "a " || !ok {
		t.Errorf("got %q", dir)
	}
	dirs, exact := ParseAlternates([]byte("# x\n../a \n\n/b\n"))
	if !slices.Equal(dirs, []string{"../a ", "/b"}) || !exact {
		t.Errorf("got %q", dirs)
	}
	if dirs, exact := ParseAlternates([]byte(`"/a\142"`)); !slices.Equal(dirs, []string{"/ab"}) || exact {
		t.Errorf("got %q, %t", dirs, exact)
	}
}

func TestRoles(t *testing.T) {
	for rel, want := range map[string]Role{
		"objects/ab/cd": ObjectFile, "objects/info/packs": MinorFile, "OBJECTS/info/Alternates": ControlFile,
		"refs/heads/config": RefFile, "logs/refs/stash": StateFile, "logs/HEAD": MinorFile, "MERGE_HEAD": StateFile,
		"hooks/x.sample": MinorFile, "hooks/pre-commit": ControlFile, "never heard of": ControlFile,
	} {
		if got := RoleOf(rel); got != want {
			t.Errorf("%s is %s, want %s", rel, got, want)
		}
	}
}

func TestSettingsThatNameAPlaceAreNotInert(t *testing.T) {
	for text, want := range map[string]bool{
		"[extensions]refStorage = reftable": true, "[extensions]refStorage = files:///home/u": false,
		`[submodule "a"]gitdir = .git/modules/a`: true, `[submodule "a"]gitdir = .git/modules/../../x`: false,
	} {
		if config, _ := ParseConfig(text); config[0].Inert() != want {
			t.Errorf("%s: want %t", text, want)
		}
	}
}
