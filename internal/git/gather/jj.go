package gather

import (
	"path/filepath"

	"github.com/pelletier/go-toml/v2"

	"asb/internal/fspath"
	"asb/internal/git"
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
func (h Host) jjIdentity(gitConfig git.Config) string {
	var config jjConfig
	config.User.Name, config.User.Email = gitConfig.Get("user.name"), gitConfig.Get("user.email")
	used := fspath.Exists(filepath.Join(h.Project, ".jj"))
	paths := []string{h.Read.InHome(".jjconfig.toml"), h.Read.InHome(".config/jj/config.toml")}
	for _, name := range names(h.Read.InHome(".config/jj/conf.d")) {
		paths = append(paths, h.Read.InHome(".config/jj/conf.d/"+name))
	}
	for _, path := range append(paths, h.Read.Env["JJ_CONFIG"]) {
		var file jjConfig
		content, found := h.ReadOwn(path)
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
	fromEnv.User.Name, fromEnv.User.Email = h.Read.Env["JJ_USER"], h.Read.Env["JJ_EMAIL"]
	config.Scopes = append(config.Scopes, fromEnv)
	content, _ := toml.Marshal(config)
	return string(content)
}
