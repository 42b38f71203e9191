package gather

import (
	"strings"

	"asb/internal/git"
	"asb/internal/sandbox/sshagent"
)

// signing returns the settings by which git inside signs as config does outside. It returns none
// unless the sandbox's SSH agent can do that, since every commit would fail. Only a public key is read.
func (h Host) signing(config git.Config) git.Config {
	if h.SSH.Source == "" || config.Get("gpg.format") != "ssh" {
		return nil
	}
	carried := git.Config{
		{Section: "gpg", Name: "format", Value: "ssh"},
		// A password manager's own program stays outside.
		{Section: "gpg", Subsection: "ssh", Name: "program", Value: "ssh-keygen"},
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
	key := sshagent.PublicKey(strings.Fields(strings.TrimPrefix(named, "key::")))
	for _, path := range []string{named, named + ".pub"} {
		if key == "" {
			key = sshagent.PublicKey(strings.Fields(sshagent.ReadFile(git.Expand(path, h.Project, h.Read.Home))))
		}
	}
	if !sshagent.Offers(h.SSH, key) {
		return nil
	}
	return append(carried, git.Entry{Section: "user", Name: "signingkey", Value: "key::" + key})
}

// allowedSigners keeps the lines of the user's file that hold a public key, so that no other file can pass as one.
func (h Host) allowedSigners(config git.Config) string {
	if h.SSH.Source == "" {
		return ""
	}
	var kept strings.Builder
	path := config.Path("gpg.ssh.allowedsignersfile", h.Project, h.Read.Home)
	for line := range strings.Lines(sshagent.ReadFile(path)) {
		words := strings.Fields(line)
		for i := 1; i < len(words); i++ {
			if words[0][0] != '#' && sshagent.PublicKey(words[i:]) != "" {
				kept.WriteString(strings.Join(words[:i+2], " ") + "\n")
				break
			}
		}
	}
	return kept.String()
}
