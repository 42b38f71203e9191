package sshagent

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
)

// The agent protocol's message types. x/crypto/ssh/agent has them too, but its server logs to
// stderr, and importing it would add its initialisation to every start of asb.
const (
	msgFailure   = 5
	msgList      = 11
	msgKeys      = 12
	msgSign      = 13
	msgSignature = 14
	msgExtension = 27

	maxMessage = 256 << 10 // as in OpenSSH
)

func requestName(kind byte) string {
	switch kind {
	case 17, 25:
		return "adding a key"
	case 9, 18, 19:
		return "removing keys"
	case 20, 21, 26:
		return "loading or unloading a provider"
	case 22, 23:
		return "locking or unlocking"
	case msgExtension:
		return "an extension"
	}
	return fmt.Sprintf("request %d", kind)
}

// readMessage returns a message that holds at least its type.
func readMessage(r io.Reader) ([]byte, error) {
	var size uint32
	if err := binary.Read(r, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	if size == 0 || size > maxMessage {
		return nil, fmt.Errorf("a message of %d bytes", size)
	}
	message := make([]byte, size)
	_, err := io.ReadFull(r, message)
	return message, err
}

func writeMessage(w io.Writer, message []byte) error {
	_, err := w.Write(appendField(nil, message))
	return err
}

func appendField(to, field []byte) []byte {
	return append(binary.BigEndian.AppendUint32(to, uint32(len(field))), field...)
}

// fields is a run of byte strings, each after its length.
type fields []byte

// next takes one. If there is none it returns nil, and so does every later call.
func (f *fields) next() []byte {
	rest := *f
	if len(rest) < 4 || uint64(binary.BigEndian.Uint32(rest)) > uint64(len(rest)-4) {
		*f = nil
		return nil
	}
	end := 4 + binary.BigEndian.Uint32(rest)
	*f = rest[end:]
	return rest[4:end]
}

type key struct{ blob, comment []byte }

func decodeKeys(reply []byte) (keys []key, err error) {
	if len(reply) < 5 || reply[0] != msgKeys {
		return nil, errors.New("your SSH agent would not list its keys")
	}
	for rest := fields(reply[5:]); len(rest) > 0; {
		if k := (key{rest.next(), rest.next()}); k.comment != nil {
			keys = append(keys, k)
		}
	}
	return keys, nil
}

func encodeKeys(keys []key) []byte {
	reply := binary.BigEndian.AppendUint32([]byte{msgKeys}, uint32(len(keys)))
	for _, k := range keys {
		reply = appendField(appendField(reply, k.blob), k.comment)
	}
	return reply
}

// fingerprint is what ssh-add -l shows, which for a certificate is that of its key.
func fingerprint(blob []byte) string {
	rest := fields(blob)
	if kind, ok := strings.CutSuffix(string(rest.next()), "-cert-v01@openssh.com"); ok {
		rest.next() // the nonce
		count := 2
		if strings.HasSuffix(kind, "ed25519") {
			count = 1
		}
		if strings.HasPrefix(kind, "sk-") {
			kind, count = kind+"@openssh.com", count+1
		}
		blob = appendField(nil, []byte(kind))
		for range count {
			blob = appendField(blob, rest.next())
		}
	}
	sum := sha256.Sum256(blob)
	return "SHA256:" + base64.RawStdEncoding.EncodeToString(sum[:])
}

// purpose says what data to be signed is for: a login (RFC 4252, section 7) or an ssh-keygen -Y signature.
func purpose(data []byte) string {
	const userAuthRequest = 50
	if after, ok := strings.CutPrefix(string(data), "SSHSIG"); ok {
		return fmt.Sprintf("data for %.64q", new(fields(after)).next())
	}
	rest := fields(data)
	rest.next()
	if len(rest) > 0 && rest[0] == userAuthRequest {
		return fmt.Sprintf("a login as %.64q", new(rest[1:]).next())
	}
	return "data of an unknown kind"
}
