package host

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/git"
	"asb/internal/nofollow"
	"asb/internal/rule"
	"asb/internal/tool/known"
)

// Uploads is what the project says of the hosts that it works with.
type Uploads struct {
	Remotes    []rule.Repo // of its repository, unless a sandbox may have written them
	Registries []rule.Host // the hosts of the user's secrets that it gets packages from
}

func (g *gatherer) uploads() error {
	var forges []string
	if len(g.Repositories) > 0 && g.Repositories[0].WorkTree == g.Project.Path {
		r := g.Repositories[0]
		config, _ := git.ParseConfig(r.Config)
		urls := config.RemoteURLs(g.GitConfig)
		accepted := len(urls) > 0 && !g.read.MayHaveConfigured(r.CommonDir)
		for _, url := range urls {
			host, path := git.SplitRemote(url)
			forges = append(forges, host)
			if repo := rule.NewRepo(host, path); accepted && repo != "" && !slices.Contains(g.Uploads.Remotes, repo) {
				g.Uploads.Remotes = append(g.Uploads.Remotes, repo)
			}
		}
	}
	if len(g.settings.Secrets) == 0 {
		return nil
	}
	sources := strings.Join(g.command, " ") + packageSources(g.Project)
	for _, secret := range g.settings.Secrets {
		for _, h := range secret.Hosts {
			if name := hostInURL(h); strings.Contains(sources, name) && !slices.Contains(forges, h.Name) {
				g.Uploads.Registries = append(g.Uploads.Registries, h)
			}
		}
	}
	return nil
}

// hostInURL returns what every URL of h holds.
func hostInURL(h rule.Host) string {
	if h.Wildcard {
		return "." + h.Name
	}
	return cmp.Or(h.Name, h.Prefix.Addr().String())
}

// packageSources returns the text of the project's files that can name a registry. Lockfiles are not
// among them: a package can have any URL written into one.
func packageSources(project Project) string {
	const longest = 1 << 20
	names := known.Manifests()
	for _, t := range known.All() {
		for _, s := range t.Settings {
			names = append(names, cmp.Or(s.Above, filepath.Base(s.Path)))
		}
	}
	var text strings.Builder
	for _, dir := range slices.Compact([]string{project.Path, project.Cwd}) {
		for _, name := range names {
			data, _ := nofollow.ReadFile(filepath.Join(dir, name), longest)
			text.Write(append(data, '\n'))
		}
	}
	return text.String()
}
