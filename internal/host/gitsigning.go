package host

import (
	"strings"

	"asb/internal/git"
	"asb/internal/plan"
	"asb/internal/sandbox/sshagent"
)

// signing returns the settings by which git inside signs as config does outside. It returns none
// unless the sandbox's SSH agent can do that, since every commit would fail. Only a public key is read.
func (g *gatherer) signing(config git.Config) git.Config {
	if g.SSH.Agent == "" || config.Get("gpg.format") != "ssh" {
		return nil
	}
	carried := git.Config{
		{Section: "gpg", Name: "format", Value: "ssh"},
		{
			Section:    "gpg",
			Subsection: "ssh",
			Name:       "program",
			Value:      "ssh-keygen",
		}, // a password manager's own stays outside
	}
	for _, section := range []string{"commit", "tag"} {
		if value := config.Get(section + ".gpgsign"); value != "" {
			carried = append(carried, git.Entry{Section: section, Name: "gpgsign", Value: value})
		}
	}
	named := config.Get("user.signingkey")
	if command := config.Get("gpg.ssh.defaultkeycommand"); named == "" && command != "" {
		return append(carried, git.Entry{Section: "gpg", Subsection: "ssh", Name: "defaultkeycommand", Value: command})
	}
	key := publicKey(strings.Fields(strings.TrimPrefix(named, "key::")))
	for _, path := range []string{named, named + ".pub"} {
		if key == "" {
			key = publicKey(strings.Fields(readSSHFile(g.read.Expand(g.Project.Path, path))))
		}
	}
	if !sshagent.Offers(plan.SSH{Source: g.SSH.Agent, Keys: g.settings.SSH.Keys}, key) {
		return nil
	}
	return append(carried, git.Entry{Section: "user", Name: "signingkey", Value: "key::" + key})
}

// allowedSigners keeps the lines of the user's file that hold a public key, so that no other file can pass as one.
func (g *gatherer) allowedSigners() string {
	var kept strings.Builder
	for line := range strings.Lines(readSSHFile(g.read.Expand(g.Project.Path, g.GitConfig.Get("gpg.ssh.allowedsignersfile")))) {
		words := strings.Fields(line)
		for i := 1; i < len(words); i++ {
			if words[0][0] != '#' && publicKey(words[i:]) != "" {
				kept.WriteString(strings.Join(words[:i+2], " ") + "\n")
				break
			}
		}
	}
	return kept.String()
}
