package tool

import (
	"cmp"
	"encoding/xml"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/module"

	"asb/internal/fspath"
	"asb/internal/nofollow"
)

const maxLockfile = 8 << 20

// A Fetched is a dependency of the project that a sandbox may be unable to fetch, with its place in one
// of the host's caches. That place need not exist.
type Fetched struct {
	Name      string
	Toolchain string
	Proof     string   // is there if it has been fetched
	Paths     []string // all that the tool needs of it, and nothing of any other
	Variable  string   // NAME=VALUE, if the user has moved the cache
}

// FetchedFor reads the manifests in dir, which a sandbox can write, and guarantees that every path that
// it returns lies deep in a cache. goEnv is the user's file of Go's settings.
func FetchedFor(dir, home string, env map[string]string, goEnv string) []Fetched {
	read := func(name string) string {
		content, _ := nofollow.ReadFile(filepath.Join(dir, name), maxLockfile)
		return string(content)
	}
	return slices.Concat(
		goModules(read("go.sum"), home, func(name string) string { return cmp.Or(env[name], setting(goEnv, name)) }),
		cargoCheckouts(read("Cargo.lock"), cmp.Or(env["CARGO_HOME"], filepath.Join(home, ".cargo"))),
		mavenArtifacts(read("pom.xml"), filepath.Join(home, ".m2/repository")),
	)
}

func setting(file, name string) string {
	_, value, _ := strings.Cut("\n"+file, "\n"+name+"=")
	value, _, _ = strings.Cut(value, "\n")
	return strings.TrimSpace(value)
}

// isName reports whether text from a manifest is one element of a path.
func isName(text string) bool { return text != "" && text[0] != '.' && !strings.Contains(text, "/") }

// goModules returns the private ones. Go fetches the others through its proxy.
func goModules(sum, home string, getenv func(string) string) (found []Fetched) {
	private := getenv("GOPRIVATE") + "," + getenv("GONOPROXY") + "," + getenv("GONOSUMDB")
	first, _, _ := strings.Cut(getenv("GOPATH"), ":")
	usual := filepath.Join(home, "go/pkg/mod")
	cache := cmp.Or(getenv("GOMODCACHE"), filepath.Join(cmp.Or(first, filepath.Join(home, "go")), "pkg/mod"))
	for line := range strings.Lines(sum) {
		fields := strings.Fields(line)
		if len(fields) != 3 || !module.MatchPrefixPatterns(private, fields[0]) {
			continue
		}
		name, nameErr := module.EscapePath(fields[0])
		version, versionErr := module.EscapeVersion(fields[1]) // which refuses the line of a go.mod
		if nameErr != nil || versionErr != nil {
			continue
		}
		source := filepath.Join(cache, name+"@"+version)
		f := Fetched{
			Name: fields[0] + " " + fields[1], Toolchain: "go", Proof: source,
			Paths: []string{source, filepath.Join(cache, "cache/download", name, "@v")},
		}
		if cache != usual {
			f.Variable = "GOMODCACHE=" + cache
		}
		found = append(found, f)
	}
	return found
}

// cargoCheckouts returns the dependencies that come from git.
func cargoCheckouts(lock, cargoHome string) (found []Fetched) {
	source := regexp.MustCompile(`(?m)^source = "git\+[^"#?]*/(\w[\w.-]*?)(?:\.git)?/?(?:\?[^"#]*)?#([0-9a-f]{7})`)
	for _, m := range source.FindAllStringSubmatch(lock, -1) {
		name, commit := m[1], m[2]
		dirs, _ := nofollow.ReadDir(filepath.Join(cargoHome, "git/checkouts"))
		for _, dir := range dirs {
			hash, ok := strings.CutPrefix(strings.ToLower(dir.Name()), strings.ToLower(name)+"-")
			checkout := filepath.Join(cargoHome, "git/checkouts", dir.Name(), commit)
			if ok && !strings.Contains(hash, "-") && fspath.Exists(checkout) {
				found = append(found, Fetched{
					Name: name, Toolchain: "rust", Proof: checkout,
					Paths: []string{checkout, filepath.Join(cargoHome, "git/db", dir.Name())},
				})
			}
		}
	}
	return found
}

type artifact struct {
	Group   string `xml:"groupId"`
	Name    string `xml:"artifactId"`
	Version string `xml:"version"`
}

// mavenArtifacts returns the parent and the direct dependencies that the user has built and installed.
func mavenArtifacts(pom, repository string) (found []Fetched) {
	var project struct {
		Parent       []artifact `xml:"parent"`
		Dependencies []artifact `xml:"dependencies>dependency"`
		Properties   struct {
			All []struct {
				XMLName xml.Name
				Value   string `xml:",chardata"`
			} `xml:",any"`
		} `xml:"properties"`
	}
	_ = xml.Unmarshal([]byte(pom), &project) // Maven says what is wrong with it
	for _, a := range append(project.Parent, project.Dependencies...) {
		for _, p := range project.Properties.All {
			a.Version = strings.ReplaceAll(a.Version, "${"+p.XMLName.Local+"}", p.Value)
		}
		all := filepath.Join(repository, strings.ReplaceAll(a.Group, ".", "/"), a.Name)
		named := isName(a.Group) && isName(a.Name) && isName(a.Version)
		if named && fspath.Exists(filepath.Join(all, "maven-metadata-local.xml")) {
			dir := filepath.Join(all, a.Version)
			found = append(found, Fetched{
				Name: a.Group + ":" + a.Name + ":" + a.Version, Toolchain: "java",
				Proof: filepath.Join(dir, a.Name+"-"+a.Version+".pom"), Paths: []string{dir},
			})
		}
	}
	return found
}
