package host

import (
	"path/filepath"

	"asb/internal/fspath"

	"github.com/pelletier/go-toml/v2"
)

// jjConfig is the part of Jujutsu's settings that says who the user is.
type jjConfig struct {
	When map[string][]string `toml:"--when,omitempty"`
	User struct {
		Name  string `toml:"name,omitempty"`
		Email string `toml:"email,omitempty"`
	} `toml:"user,omitempty"`
	Scopes []jjConfig `toml:"--scope,omitempty"`
}

// jjIdentity returns a config for jj, if the user or the project uses it. Where the user's own does
// not say who they are, git's does.
func (g *gatherer) jjIdentity() string {
	var config jjConfig
	config.User.Name, config.User.Email = g.GitConfig.Get("user.name"), g.GitConfig.Get("user.email")
	used := fspath.Exists(filepath.Join(g.Project.Path, ".jj"))
	paths := []string{g.read.InHome(".jjconfig.toml"), g.read.InHome(".config/jj/config.toml")}
	for _, name := range names(g.read.InHome(".config/jj/conf.d")) {
		paths = append(paths, g.read.InHome(".config/jj/conf.d/"+name))
	}
	for _, path := range append(paths, g.Env["JJ_CONFIG"]) {
		var file jjConfig
		content, found := g.readSettings(path)
		if found && toml.Unmarshal([]byte(content), &file) == nil {
			scopes := file.Scopes
			file.Scopes = nil
			used, config.Scopes = true, append(append(config.Scopes, file), scopes...)
		}
	}
	if !used {
		return ""
	}
	var fromEnv jjConfig
	fromEnv.User.Name, fromEnv.User.Email = g.Env["JJ_USER"], g.Env["JJ_EMAIL"]
	config.Scopes = append(config.Scopes, fromEnv)
	content, _ := toml.Marshal(config)
	return string(content)
}
