// Package sshagent stands between a sandbox and the user's SSH agent. It lists the chosen keys and
// signs with them. It refuses to add, remove or lock keys and to load providers.
package sshagent

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/netutil"

	"asb/internal/plan"
	"asb/internal/wire"
)

const (
	maxClients  = 64               // further ones wait their turn
	listTimeout = 30 * time.Second // a password manager may wait to be unlocked
)

// Serve answers clients until l is closed. It calls log, from any goroutine, for each signature and
// each refusal. key is a fingerprint, or empty if the request names no key.
func Serve(l net.Listener, p plan.SSH, log func(key string, allowed bool, reason string)) {
	for client := range wire.Clients(netutil.LimitListener(l, maxClients)) {
		go (&session{SSH: p, log: log}).serve(client)
	}
}

// Offers reports whether the sandbox can sign with a public key, which is given as in a .pub file.
func Offers(p plan.SSH, public string) bool {
	agent, err := net.DialTimeout("unix", p.Source, listTimeout)
	if err != nil {
		return false
	}
	defer agent.Close()
	_ = agent.SetDeadline(time.Now().Add(listTimeout))
	keys, _ := (&session{SSH: p, agent: agent}).keys()
	return slices.ContainsFunc(keys,
		func(k key) bool { return strings.HasSuffix(public, " "+base64.StdEncoding.EncodeToString(k.blob)) })
}

// A session has its own connection to the real agent, which keeps state for each.
type session struct {
	plan.SSH
	log   func(key string, allowed bool, reason string)
	agent net.Conn
}

func (s *session) serve(client net.Conn) {
	defer func() {
		client.Close()
		if s.agent != nil {
			s.agent.Close()
		}
	}()
	for {
		request, err := readMessage(client)
		if err != nil {
			return
		}
		reply, err := s.answer(request)
		if err != nil {
			s.log("", false, err.Error())
			reply = []byte{msgFailure}
		}
		if writeMessage(client, reply) != nil {
			return
		}
	}
}

func (s *session) answer(request []byte) ([]byte, error) {
	body := fields(request[1:])
	switch request[0] {
	case msgList:
		keys, err := s.keys()
		return encodeKeys(keys), err
	case msgSign:
		return s.sign(request, body.next(), body.next())
	case msgExtension:
		// ssh says which server it is talking to. The agent needs that to honour ssh-add -h.
		if string(body.next()) == "session-bind@openssh.com" {
			return s.ask(request)
		}
	}
	return nil, fmt.Errorf("%s is refused: the sandbox can only list keys and sign", requestName(request[0]))
}

func (s *session) sign(request, blob, data []byte) ([]byte, error) {
	keys, err := s.keys()
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(keys, func(k key) bool { return slices.Equal(k.blob, blob) }) {
		s.log(fingerprint(blob), false, "not one of the agent's keys that ssh.keys names")
		return []byte{msgFailure}, nil
	}
	reply, err := s.ask(request)
	switch {
	case err != nil:
	case reply[0] == msgSignature:
		s.log(fingerprint(blob), true, "signed "+purpose(data))
	default:
		s.log(fingerprint(blob), false, "your agent would not sign "+purpose(data))
	}
	return reply, err
}

// keys asks each time, so that a key added or removed outside counts at once.
func (s *session) keys() ([]key, error) {
	reply, err := s.ask([]byte{msgList})
	if err != nil {
		return nil, err
	}
	all, err := decodeKeys(reply)
	if err != nil || len(s.Keys) == 0 {
		return all, err
	}
	chosen := slices.DeleteFunc(all, func(k key) bool {
		return !slices.Contains(s.Keys, fingerprint(k.blob)) && !slices.Contains(s.Keys, string(k.comment))
	})
	if len(chosen) == 0 {
		return nil, errors.New("ssh.keys names none of your agent's keys: see ssh-add -l")
	}
	return chosen, nil
}

func (s *session) ask(request []byte) (reply []byte, err error) {
	if s.agent == nil {
		s.agent, err = net.Dial("unix", s.Source)
	}
	if err == nil {
		err = writeMessage(s.agent, request)
	}
	if err == nil {
		reply, err = readMessage(s.agent)
	}
	if err != nil {
		return nil, fmt.Errorf("your SSH agent does not answer: %w", err)
	}
	return reply, nil
}
