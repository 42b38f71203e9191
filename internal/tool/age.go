package tool

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"asb/internal/fspath"
	"asb/internal/lend/sight"
	"asb/internal/nofollow"
	"asb/internal/rule"
	"asb/internal/text"
	"asb/internal/tool/known"
	"asb/internal/tool/registry"
)

// An AgeSearch is what ReleaseAges has to know.
type AgeSearch struct {
	Age       time.Duration
	Now       time.Time
	Command   Command
	Image     bool              // the host's programs say nothing of those inside
	Settings  map[string]string // from ReadSettings
	Published []string          // the packages that the user has published within Age
}

// ReleaseAges returns the settings with which package managers hold back young releases, and says so if the
// command chooses new versions. It guarantees that none replaces a setting of the user's or shortens the
// manager's own wait, and that none is made where it would fail an install on a registry that gives no times.
func ReleaseAges(h sight.Host, s AgeSearch) (additions []registry.Addition) {
	if s.Age == 0 {
		return nil
	}
	for _, t := range known.All() {
		for _, p := range t.Programs {
			if p.Ages != nil {
				m := manager{Host: h, AgeSearch: s, name: p.Name()}
				additions = append(additions, m.additions(p.Ages)...)
			}
		}
	}
	return additions
}

// A manager is one package manager, as this start finds it.
type manager struct {
	sight.Host
	AgeSearch
	name string
}

func (m manager) additions(ages []known.Age) (all []registry.Addition) {
	version, found := m.version()
	started := m.Command.OwnHome() && slices.ContainsFunc(m.Command.Programs(), func(p *known.Program) bool {
		return cmp.Or(p.PartOf, p.Name()) == m.name
	})
	if !found && !started {
		return nil
	}
	for _, age := range ages {
		if !covers(age, version) || m.Age <= age.Own || (age.Unit == 0 && !started) {
			continue
		}
		settings := projectText(m.Host, age.Project) + m.givenText()
		for file := range strings.FieldsSeq(age.User) {
			settings += "\n" + strings.TrimPrefix(m.Settings[file], "\ufeff")
		}
		switch {
		case mentions(settings, age.Rivals):
		case age.NeedsTimes && namesMirror(settings+"\n"+userText(m.Settings)):
			m.tellOfMirror(age)
		case age.Exclude == "" && m.needsPublished():
		default:
			all = append(all, m.settingsFor(age)...)
		}
	}
	if all != nil && m.choosesVersions() {
		notice := "%s holds back releases younger than %s; to take them: --min-release-age none"
		m.Tell(fmt.Sprintf(notice, m.name, text.Duration(m.Age)), "")
	}
	return all
}

func (m manager) settingsFor(age known.Age) []registry.Addition {
	add := func(key string, value any) registry.Addition {
		return registry.Addition{File: age.File, Key: key, Value: value}
	}
	var all []registry.Addition
	switch {
	case age.Unit == 0:
		all = append(all, add(age.Key, m.Now.Add(-m.Age).UTC().Format(time.RFC3339)))
	case age.Unit > time.Hour:
		all = append(all, add(age.Key, float64(m.Age)/float64(age.Unit)))
	default:
		all = append(all, add(age.Key, int64((m.Age+age.Unit-1)/age.Unit)))
	}
	if age.Lockfile != "" {
		all = append(all, add(age.Lockfile, true))
	}
	if age.Exclude != "" && m.Published != nil {
		all = append(all, add(age.Exclude, m.Published))
	}
	return all
}

func (m manager) tellOfMirror(age known.Age) {
	if m.choosesVersions() {
		m.Once("release age "+m.name,
			"asb sets no release age for "+m.name+", which would fail if your registry gives no times of release",
			"if it does give them, set "+age.Key+" in ~/"+age.File)
	}
}

// givenText returns the settings in the user's variables and in the command's options, as lines of a file.
func (m manager) givenText() string {
	var lines []string
	for name, value := range m.Env {
		for _, prefix := range []string{"npm_config_", "pnpm_config_", "yarn_", "bun_config_"} {
			if key, ok := strings.CutPrefix(strings.ToLower(name), prefix); ok {
				lines = append(lines, key+"="+value)
			}
		}
	}
	for i, arg := range m.Command.Args {
		isRegistry := i > 0 && strings.Contains(m.Command.Args[i-1], "registry")
		if m.Command.Kind == Install && (isOption(arg) || isRegistry) {
			lines = append(lines, arg)
		}
	}
	return strings.Join(lines, "\n")
}

// userText returns the user's settings for npm and its kin.
func userText(settings map[string]string) string {
	var all []string
	for _, t := range known.All() {
		for _, file := range t.Settings {
			if file.Format.ForNpm() {
				all = append(all, strings.TrimPrefix(settings[file.Path], "\ufeff"))
			}
		}
	}
	return strings.Join(all, "\n")
}

// projectText returns the files of those names from the current directory up to the project's top.
func projectText(h sight.Host, names string) string {
	var all strings.Builder
	for _, dir := range projectDirs(h) {
		for name := range strings.FieldsSeq(names) {
			data, _ := nofollow.ReadFile(filepath.Join(dir, name), sight.MaxSettings)
			all.WriteString(strings.TrimPrefix(string(data), "\ufeff") + "\n")
		}
	}
	return all.String()
}

// projectDirs returns the current directory and those above it in the project, the nearest first.
func projectDirs(h sight.Host) []string {
	dirs := slices.AppendSeq([]string{h.Cwd}, fspath.Parents(h.Cwd))
	return slices.DeleteFunc(dirs, func(dir string) bool { return !fspath.Within(dir, h.Project) })
}

// mentions reports whether a line of settings sets one of the keys, in any spelling and in any table.
func mentions(settings, keys string) bool {
	bare := strings.NewReplacer("-", "", "_", "", `"`, "", "'", "", " ", "", "\t", "", "\r", "", "\n", "")
	wanted := strings.Split(bare.Replace(strings.ReplaceAll(keys, " ", ",")), ",")
	for line := range strings.Lines(settings) {
		for pair := range strings.FieldsFuncSeq(uncommented(line), func(r rune) bool { return r == '{' || r == ',' }) {
			key, _, _ := strings.Cut(strings.ReplaceAll(pair, ":", "="), "=")
			key = key[strings.LastIndexByte(key, '.')+1:]
			if slices.Contains(wanted, strings.ToLower(bare.Replace(key))) {
				return true
			}
		}
	}
	return false
}

func uncommented(line string) string {
	if line = strings.TrimSpace(line); strings.IndexAny(line, "#;") == 0 {
		return ""
	}
	return line
}

// namesMirror reports whether settings may lead to another registry than the public ones.
func namesMirror(settings string) bool {
	public := known.Named("node")
	hosts := strings.Fields(public.Hosts + " " + public.Downloads)
	for line := range strings.Lines(settings) {
		line = strings.ToLower(uncommented(line))
		if strings.Contains(line, "registry") && strings.Contains(line, "${") {
			return true
		}
		_, rest, isAddress := strings.Cut(line, "://")
		if !isAddress || strings.Contains(strings.TrimSuffix(line, rest), "proxy") {
			continue
		}
		host, _, _ := strings.Cut(strings.TrimRight(rest, `"', }`), "/")
		if u, err := url.Parse("//" + host); err != nil || !rule.MatchesName(hosts, u.Hostname()) {
			return true
		}
	}
	return false
}

// version returns that of the manager which the project or else PATH names, or "" if asb cannot tell it.
func (m manager) version() (version string, found bool) {
	path := onPath(m.Host, m.name)
	if m.Image || path == "" {
		return m.pinned(), false
	}
	const deepest = 3 // as in bin/npm-cli.js
	dirs := slices.Collect(fspath.Parents(m.Place(path).Path))
	for _, dir := range dirs[:min(len(dirs), deepest)] {
		own := readManifest(dir)
		if strings.Contains(own.Name, m.name) {
			version = own.Version
			break
		}
	}
	return cmp.Or(m.pinned(), version), true
}

// pinned returns the version in the project's packageManager. npm pays no heed to it.
func (m manager) pinned() string {
	if m.name == "npm" {
		return ""
	}
	for _, dir := range projectDirs(m.Host) {
		if version, ok := strings.CutPrefix(readManifest(dir).PackageManager, m.name+"@"); ok {
			return version
		}
	}
	return ""
}

func covers(age known.Age, version string) bool {
	if version == "" {
		return age.IfUnknown
	}
	return compareVersions(version, age.Since) >= 0 && (age.Until == "" || compareVersions(version, age.Until) < 0)
}

// compareVersions goes by the first two numbers.
func compareVersions(a, b string) int {
	numbers := func(version string) []int {
		major, rest, _ := strings.Cut(version, ".")
		minor, _, _ := strings.Cut(rest, ".")
		x, _ := strconv.Atoi(major)
		y, _ := strconv.Atoi(minor)
		return []int{x, y}
	}
	return slices.Compare(numbers(a), numbers(b))
}

// needsPublished reports whether the command or the project asks for what the user has just published.
func (m manager) needsPublished() bool {
	wanted := slices.Concat(m.Command.Operands, strings.Fields(m.Command.Fetched))
	for _, dir := range projectDirs(m.Host) {
		wanted = slices.AppendSeq(wanted, maps.Keys(readManifest(dir).needs()))
	}
	return slices.ContainsFunc(wanted, func(word string) bool {
		return slices.Contains(m.Published, withoutVersion(word))
	})
}

// choosesVersions reports whether the command is an install of this manager's that takes something from a
// registry which the lockfile has not settled.
func (m manager) choosesVersions() bool {
	c := m.Command
	frozen := slices.ContainsFunc(c.Args, func(arg string) bool { return listed("--frozen-lockfile --immutable", arg) })
	switch {
	case c.Kind != Install || c.Program != m.name || !c.Resolves || frozen:
		return false
	case len(c.Operands) > 0:
		return slices.ContainsFunc(c.Operands, fromRegistry)
	case c.Verb != "install" && c.Verb != "install-test":
		return true
	}
	return !m.locked()
}

// locked reports whether a lockfile has each name and range that the nearest manifest asks of a registry.
func (m manager) locked() bool {
	const maxLockfile = 64 << 20
	var needs map[string]string
	var lock strings.Builder
	for _, dir := range projectDirs(m.Host) {
		if needs == nil && fspath.Exists(filepath.Join(dir, "package.json")) {
			needs = readManifest(dir).needs()
		}
		for _, name := range strings.Fields(known.Named("node").Lockfiles + " " + known.Named("bun").Lockfiles) {
			data, _ := nofollow.ReadFile(filepath.Join(dir, name), maxLockfile)
			lock.Write(data)
		}
	}
	for name, wanted := range needs {
		settled := strings.Contains(lock.String(), name) && strings.Contains(lock.String(), wanted)
		if fromRegistry(wanted) && !settled {
			return false
		}
	}
	return true
}

// fromRegistry tells a name or a range from a path, an archive, a repository and a member of a workspace.
func fromRegistry(spec string) bool {
	plain := strings.TrimPrefix(spec, "npm:")
	if strings.HasPrefix(plain, "@") { // its scope ends in a slash
		_, plain, _ = strings.Cut(plain, "/")
	}
	return !strings.ContainsAny(plain, "/:") && !listed(". .. *.tgz *.tar.gz *.tar", spec)
}
