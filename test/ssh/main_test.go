// Package ssh tests --ssh-agent with the real ssh, ssh-agent and sshd.
package ssh

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"testing"

	"asb/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// newWorld returns an account whose agent holds the keys "work" and "other", and a git server, known
// as "origin", that takes only the first. The private keys are nowhere but in the agent.
func newWorld(t *testing.T) *harness.World {
	harness.Need(t, "git", "ssh", "ssh-add", "ssh-agent", "ssh-keygen", "sshd")
	t.Parallel()
	w := harness.New(t)
	socket := w.Root + "/agent"
	w.Env = append(w.Env, "SSH_AUTH_SOCK="+socket, "XDG_CONFIG_HOME="+w.Path("~/.config"), "SERVER="+w.Root)
	background(w, w.Command("ssh-agent", "-D", "-a", socket))
	w.Await(socket)
	w.Host(`set -e; mkdir -m 700 ~/.ssh; cd ~/.ssh
		for key in other work; do ssh-keygen -q -t ed25519 -N '' -C $key -f $key; ssh-add -q $key; rm $key; done
		ssh-keygen -q -t ed25519 -N '' -f $SERVER/host_key
		cp work.pub $SERVER/authorized_keys
		git init -q --bare -b main $SERVER/repo.git
		git config --global user.name Tester; git config --global user.email tester@example.com`).OK()
	port := serve(w)
	me, err := user.Current()
	harness.Must(t, err)
	w.Write("~/.ssh/known_hosts", fmt.Sprintf("[git.test]:%d %s", port, w.Read(w.Root+"/host_key.pub")))
	w.Write(
		"~/.ssh/config",
		fmt.Sprintf("Host origin\n  HostName git.test\n  Port %d\n  User %s\n  ProxyCommand touch ran-proxy\n", port,
			me.Username),
	)
	configure(w, "")
	return w
}

func configure(w *harness.World, more string) {
	w.Write("~/.config/asb/config.yaml", "network: {allow: [git.test], hosts: {git.test: 127.0.0.1}}\n"+more)
}

func background(w *harness.World, cmd *exec.Cmd) {
	p := w.Start(cmd)
	w.T.Cleanup(func() { _ = p.Process.Kill(); p.Wait() })
}

// serve runs sshd for each connection, as inetd would, so that the port is never free for others to take.
func serve(w *harness.World) (port int) {
	sshd, err := exec.LookPath("sshd")
	harness.Must(w.T, err)
	w.Write(
		w.Root+"/sshd_config",
		fmt.Sprintf("HostKey %s/host_key\nAuthorizedKeysFile %[1]s/authorized_keys\n", w.Root)+
			"StrictModes no\nUsePAM no\nPasswordAuthentication no\n"+
			"KbdInteractiveAuthentication no\nMaxAuthTries 3\n"+helpersBeside(w, sshd),
	)
	l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	harness.Must(w.T, err)
	w.T.Cleanup(func() { l.Close() })
	go func() {
		for conn, err := l.AcceptTCP(); err == nil; conn, err = l.AcceptTCP() {
			var file *os.File
			if file, err = conn.File(); err == nil {
				cmd := exec.Command(sshd, "-i", "-f", w.Root+"/sshd_config", "-E", w.Root+"/sshd.log")
				cmd.Stdin, cmd.Stdout = file, file
				go func() { _ = cmd.Run(); file.Close() }()
			}
			conn.Close()
		}
	}()
	return l.Addr().(*net.TCPAddr).Port
}

// helpersBeside returns the settings by which an unpacked sshd finds its other programs. OpenSSH
// has one since 9.8, and two since 10.0.
func helpersBeside(w *harness.World, sshd string) (settings string) {
	for setting, name := range map[string]string{"SshdSessionPath": "sshd-session", "SshdAuthPath": "sshd-auth"} {
		path := filepath.Join(filepath.Dir(sshd), name)
		if w.Exists(path) {
			settings += setting + " " + path + "\n"
		}
	}
	return settings
}
