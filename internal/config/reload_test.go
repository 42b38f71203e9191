package config

import (
	"fmt"
	"os"
	"testing"
)

func (w *world) reload(l *Loaded) Network {
	w.Helper()
	s, err := l.Reload()
	must(w, err)
	return s.Network
}

func TestReloadNeitherWidensNorIsHeldOff(t *testing.T) {
	w := newWorld(t)
	w.write(w.project, "network: {presets: [], allow: [a.test]}")
	w.approve()
	running := w.load()

	w.write(w.project, "network: {allow: [b.test], deny_list: [c.test]}")
	n := w.reload(running)
	equal(t, n.Presets, []string{})
	equal(t, n.Allow, hosts("a.test"))
	equal(t, n.DenyList, hosts("c.test"))
	w.approve()
	equal(t, w.reload(running).Allow, hosts("b.test"))

	w.write(w.project, "network: {allow: ['*']}")
	equal(t, len(w.edit(Edit{Layer: LayerUser, Key: KeyDenyList, Values: []string{"d.test"}}).Notices), 1)
	n = w.reload(running)
	equal(t, n.Presets, []string{})
	equal(t, n.DenyList, hosts("d.test"))

	w.write(w.user, "broken")
	_, err := running.Reload()
	refused(t, err, w.user)
}

func TestReloadAfterRevoking(t *testing.T) {
	w := newWorld(t)
	w.write(w.project, "network: {allow: [a.test]}")
	w.approve()
	running := w.load()
	equal(t, w.reload(running).Allow, hosts("a.test"))
	must(t, w.load().Files[1].Revoke(w.State))
	equal(t, w.reload(running).Allow, nil)
}

func TestReloadKeepsAPipedConfig(t *testing.T) {
	w := newWorld(t)
	out, in, err := os.Pipe()
	must(t, err)
	defer out.Close()
	fmt.Fprint(in, "network: {deny_list: [a.test]}")
	in.Close()
	equal(t, w.reload(w.load("--config", fmt.Sprint("/dev/fd/", out.Fd()))).DenyList, hosts("a.test"))
}
