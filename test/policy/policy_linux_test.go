package policy

import (
	"errors"
	"os"
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"asb/internal/config"
	"asb/test/harness"
)

const policy = "\ufeff# Managed.\r\nnetwork: {deny_list: [banned.test], default_policy: deny}\r\n" +
	"filesystem: {deny_read: ['*.key']}\r\n" +
	"ssh: {agent: false}\r\nenv: {filter: true}\r\nresources: {timeout: 1h}\r\n"

func TestMain(m *testing.M) { harness.Main(m, installPolicy) }

// installPolicy lays a directory over /etc, as the tests see it.
func installPolicy() error {
	if os.Getuid() != 0 {
		return nil
	}
	upper := "/mnt/etc"
	return errors.Join(os.MkdirAll(upper+"/asb", 0o755), os.WriteFile(upper+"/asb/policy.yaml", []byte(policy), 0o644),
		unix.Mount("overlay", "/etc", "overlay", unix.MS_RDONLY, "lowerdir="+upper+":/etc"))
}

func managed(t *testing.T) *harness.World {
	t.Parallel()
	if _, err := os.Stat(config.PolicyFile); err != nil {
		t.Skip("only root can install a policy") // internal/config tests the rest for anyone
	}
	return harness.New(t)
}

func TestNothingLiftsThePolicy(t *testing.T) {
	w := managed(t)
	w.Env = append(w.Env, "UNLISTED=private", "SSH_AUTH_SOCK=/nowhere")
	w.Write("a.key", "private\n")
	w.Write("a.txt", "public\n")
	w.Write("~/wide.yaml",
		"env: {filter: false}\nnetwork: {default_policy: allow}\nprofiles: {p: {ssh: {agent: true}}}\n")
	flags := []string{
		"--config",
		w.Path("~/wide.yaml"),
		"--profile",
		"p",
		"--show",
		"a.key",
		"--allow",
		"banned.test",
		"--timeout",
		"none",
	}
	w.Inside(`cat a.key a.txt; echo "$UNLISTED$SSH_AUTH_SOCK"`, flags...).
		OK().
		Prints("public").
		Has("--timeout is overruled", "ssh.agent: false")
	w.Asb(slices.Concat([]string{"why"}, flags, []string{"banned.test"})...).
		Exits(1).
		Has("ask whoever manages " + config.PolicyFile)
	w.Asb("why", "--allow", "other.test", "other.test").OK()
	w.Asb("config", "--timeout", "2h").Has("# policy: "+config.PolicyFile, "1h")
	w.Inside("sleep 60", "--timeout", "1ms").Exits(124).Lacks("overruled")
}
