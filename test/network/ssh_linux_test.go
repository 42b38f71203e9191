package network

import (
	"crypto/ed25519"
	"fmt"
	"net"
	"testing"

	"golang.org/x/crypto/ssh"

	"asb/test/harness"
	"asb/test/network/fixture"
)

// sshServer lets anyone in, and answers any command with "hello".
func sshServer(t *testing.T) (port string) {
	signer, err := ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	harness.Must(t, err)
	config := &ssh.ServerConfig{NoClientAuth: true}
	config.AddHostKey(signer)
	return fixture.TCP(t, ":0", func(conn *net.TCPConn) {
		_, channels, requests, err := ssh.NewServerConn(conn, config)
		if err != nil {
			return
		}
		go ssh.DiscardRequests(requests)
		for offered := range channels {
			if session, requests, err := offered.Accept(); err == nil {
				answerCommand(session, requests)
			}
		}
	})
}

func answerCommand(session ssh.Channel, requests <-chan *ssh.Request) {
	for request := range requests {
		if _ = request.Reply(true, nil); request.Type == "exec" {
			fmt.Fprintln(session, "hello")
			_, _ = session.SendRequest("exit-status", false, make([]byte, 4))
			session.Close()
		}
	}
}
