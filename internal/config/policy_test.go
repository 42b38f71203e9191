package config

import (
	"os"
	"path/filepath"
	"testing"
)

func (w *world) withPolicy(content string, owner int, args ...string) (*Loaded, error) {
	path := filepath.Join(w.home, "policy.yaml")
	w.write(path, content)
	l := w.load(args...)
	if err := l.readPolicy(path, uint32(owner)); err != nil {
		return nil, err
	}
	return l, l.Merge()
}

func TestPolicyCanOnlyTakeAway(t *testing.T) {
	w := newWorld(t)
	for _, widening := range []string{
		"network: {allow: [a.test]}", "network: {presets: [models]}", "network: {default_policy: allow}",
		"ssh: {agent: true}",
		"resources: {pids: none}", "filesystem: {allow_write: [/srv]}", "env: {set: {A: b}}", "image: {base: debian}",
	} {
		_, err := w.withPolicy(widening, os.Getuid())
		refused(t, err, "policy.yaml:1: a policy can only take away")
	}
	_, err := w.withPolicy("profiles: {p: {filesystem: {cwd: ro}}}", os.Getuid())
	refused(t, err, "cannot have profiles")
	_, err = w.withPolicy("network: {deny_lst: [a.test]}", os.Getuid())
	refused(t, err, "unknown key")
}

func TestPolicyKeepsTheLowerCapAndRequiresIt(t *testing.T) {
	w := newWorld(t)
	l, err := w.withPolicy("resources: {memory: 2g, cpus: 2, pids: 4096}\nnetwork: {presets: []}", os.Getuid(),
		"--memory", "1g", "--cpus", "8")
	must(t, err)
	r := l.Settings.Resources
	equal(t, []float64{float64(r.Memory.Value), r.CPUs.Value, float64(r.Pids.Value)}, []float64{1 << 30, 2, 2048})
	equal(t, []bool{r.Memory.Required, r.CPUs.Required, r.Pids.Required}, []bool{true, true, true})
	equal(t, len(l.Settings.Network.Presets), 0)
	equal(t, len(l.Notices), 1)
}

func TestPolicyOfAnotherOwnerIsIgnoredAloud(t *testing.T) {
	l, err := newWorld(t).withPolicy("network: {enabled: false}", os.Getuid()+1)
	must(t, err)
	equal(t, l.Settings.Network.Enabled, true)
	equal(t, len(l.Notices), 1)
}
