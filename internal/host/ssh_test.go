package host

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"asb/internal/config"
)

func gatherSSHFrom(t *testing.T, files map[string]string) SSH {
	home := t.TempDir()
	if err := os.MkdirAll(filepath.Join(home, ".ssh", "conf.d"), 0o700); err != nil {
		t.Fatal(err)
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(home, ".ssh", name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return gatherSSH(config.Settings{SSH: config.SSH{Agent: true}},
		func(name string) string { return map[string]string{"HOME": home}[name] })
}

func TestSSHKeepsOnlyWhereAndWho(t *testing.T) {
	facts := gatherSSHFrom(t, map[string]string{
		"config": "Include conf.d/*\r\nUser=me\nHost work # the office\n\tHostName git.example.com\n" +
			"  IdentityFile ~/.ssh/work\n  IdentityFile ~/.ssh/lone\n" +
			"  ProxyCommand nc %h %p\n  SetEnv TOKEN=x\n  UserKnownHostsFile \"~/.ssh/more hosts\" ~/.ssh/work\n" +
			"Match exec \"true\"\n  Port 1\nMatch host b\n  Port 2\n",
		"conf.d/a":    "Host a\n  Port 2222\n  LocalCommand x\n",
		"work":        "-----BEGIN OPENSSH PRIVATE KEY-----\nb3BlbnNzaC1rZXk\n",
		"work.pub":    "ssh-ed25519 AAAAwork me@laptop\n",
		"lone":        "ssh-ed25519 AAAAlone\n",
		"known_hosts": "# a.test ssh-rsa AAAAold\na.test ssh-rsa AAAAa note\n\n",
		"more hosts":  "@revoked * ssh-rsa AAAAb",
	})
	want := []SSHOption{
		{"host", "a"},
		{"port", "2222"},
		{"host", "*"},
		{"user", "me"},
		{"host", "work"},
		{"hostname", "git.example.com"},
		{"identityfile", "ssh-ed25519 AAAAwork"},
		{"match", "host b"},
		{"port", "2"},
	}
	if !reflect.DeepEqual(facts.Options, want) {
		t.Errorf("options: %q", facts.Options)
	}
	if facts.KnownHosts != "a.test ssh-rsa AAAAa\n@revoked * ssh-rsa AAAAb\n" {
		t.Errorf("known hosts: %q", facts.KnownHosts)
	}
}

func FuzzSSHConfig(f *testing.F) {
	f.Add("Include config config\nHost a\nIdentityFile id\nUserKnownHostsFile id\n")
	f.Fuzz(func(t *testing.T, content string) {
		facts := gatherSSHFrom(t,
			map[string]string{"config": content, "known_hosts": content, "id": "-----BEGIN KEY-----\nprivate\n"})
		for _, o := range facts.Options {
			if strings.Contains(o.Keyword, "command") || strings.Contains(o.Value, "\n") {
				t.Errorf("kept %q", o)
			}
		}
		if strings.Contains(facts.KnownHosts, "private") && !strings.Contains(content, "private") {
			t.Errorf("known hosts: %q", facts.KnownHosts)
		}
	})
}
