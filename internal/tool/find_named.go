package tool

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/credential"
	"asb/internal/fspath"
	"asb/internal/lend/sight"
	"asb/internal/lend/survey"
	"asb/internal/nofollow"
	"asb/internal/text"
	"asb/internal/tool/registry"
)

const maxNamed = 64

// NamedPaths returns the programs and files that the user's own settings name. files is from ReadSettings.
func NamedPaths(files, env map[string]string, home string) []registry.Named {
	in := registry.Input{Files: files, Env: env, Home: home, Store: func(string) string { return "" }}
	return registry.Carry(in).Named
}

// addNamed shows what the user's own settings name. It guarantees that no credential comes that way, and
// says so where one is left out.
func (f *finder) addNamed(all []registry.Named) {
	for _, path := range GradleScripts(f.Host) {
		all = append(all, registry.Named{Path: path})
		if !fspath.Within(path, f.Home) {
			f.Once("named "+path, path+" does not run inside, where Gradle's home is ~/.gradle", "")
		}
	}
	brought := 0
	for _, named := range all {
		place, genuine := f.Genuine(named.Path)
		isRead := place.Mode.IsRegular() || (place.Mode.IsDir() && named.Dir)
		inView := f.InSystem(place.Path) || f.Holds(place.Path) || f.IsWritable(place.Path) || f.InShare(place.Path)
		switch {
		case !place.Exists || !isRead || fspath.WithinAny(place.Path, []string{"/proc", "/sys", "/dev"}):
		case inView && len(place.Links) == 0:
		case !genuine:
			f.leaveOut(named.Path, "a sandbox could have linked it", "")
		case !inView && f.mayBeSecret(place):
			f.leaveOut(named.Path, "it is hidden, or may hold a credential", "--ro "+text.Quote(named.Path))
		case !inView && named.Runs && !IsScript(place):
			f.leaveOut(named.Path, "it is data, not a program", "--ro "+text.Quote(named.Path))
		case brought == maxNamed:
			f.leaveOut(named.Path, "they name too many files", "--ro "+text.Quote(named.Path))
		default:
			brought++
			f.addWithItsPackage(place, named.Path)
		}
	}
}

func (f *finder) leaveOut(path, why, flag string) {
	if flag != "" {
		flag = "to show it as it is: " + flag
	}
	f.Once("named "+path, "your settings name "+path+", which is left out: "+why, flag)
}

// mayBeSecret reads a program only for what is plainly a key, since its text is full of words like "token".
func (f *finder) mayBeSecret(place fspath.Place) bool {
	switch {
	case f.Withheld(place.Path):
		return true
	case place.Mode.IsDir():
		return fspath.Within(f.Project, place.Path) || slices.ContainsFunc(f.Globs(place.Path, "* .*"), f.isSecretFile)
	}
	if IsScript(place) {
		content, _ := nofollow.ReadFile(place.Path, sight.MaxSettings)
		return !bytes.Contains(content, []byte{0}) && credential.Recognised(string(content))
	}
	name := filepath.Base(place.Path)
	return credential.LeadsToOne(name) || f.isSecretFile(place.Path) || survey.HoldsCredential(place.Path)
}

// IsScript reports whether a place is a program, or a file for an interpreter.
func IsScript(place fspath.Place) bool {
	const endings = ".sh .bash .py .js .mjs .cjs .ts .rb .pl .jq .sed .awk .jar .php"
	runnable := place.Mode&0o111 != 0 || slices.Contains(strings.Fields(endings), filepath.Ext(place.Path))
	return place.Mode.IsRegular() && runnable
}

func (f *finder) isSecretFile(path string) bool { return f.IsSecret(path) || survey.HoldsSecret(path) }

// addWithItsPackage goes by the name too, since a virtual environment's python is a link that leads out of it.
func (f *finder) addWithItsPackage(place fspath.Place, name string) {
	const reason = "named in your settings"
	if modules, ok := ModulesAround(place.Path); ok {
		f.add(Dir{Place: f.Place(modules), Name: reason})
	} else if bin := f.Place(filepath.Dir(name)).Path; place.Mode.IsRegular() && !f.InSystem(bin) {
		f.addPrefix(bin)
	}
	f.add(Dir{Place: place, Name: reason})
}
