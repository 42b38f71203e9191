package planner

import (
	"path/filepath"

	"asb/internal/credential"
	"asb/internal/git"
	"asb/internal/host"
)

// maskedConfig returns the text of a repository's config with stand-ins, and has the guardian put
// each credential in place for the server that the config names.
func (g *gitPart) maskedConfig(r host.Repository) string {
	path := filepath.Join(r.CommonDir, "config")
	own, _ := git.ParseConfig(r.Config)
	credentials := own.Credentials()
	if len(credentials) == 0 || g.view.secrecy.Shown(path) {
		return r.Config
	}
	if g.frame.onDarwin() {
		g.notes.warn("commands can read the credentials in "+path+": on macOS asb cannot put stand-ins there",
			"take them out, and use --secret; or to end this warning: "+showFlag(path))
		return r.Config
	}
	for _, c := range credentials {
		if hosts := c.Hosts(); len(hosts) > 0 {
			g.needs.broker(brokered{Value: c.Value, Hosts: hosts})
		}
	}
	// It is written anew, since a comment may hold an earlier token.
	return own.Masked(func(value string) string { return credential.StandIn(g.frame.Seed, value) }).String()
}
