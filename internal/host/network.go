package host

import (
	"bytes"
	"encoding/binary"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"asb/internal/hint"
	"asb/internal/nofollow"
	"asb/internal/text"
)

const maxRootsFile = 8 << 20

// SystemRoots returns the bundle at path, one of a Trust's, or the host's own if there is none.
func SystemRoots(path string) []byte {
	bundle, err := nofollow.ReadFile(path, maxRootsFile)
	if err == nil {
		return append(bundle, '\n')
	}
	for _, own := range FindTrust("/", "").Bundles {
		if bundle, err := os.ReadFile(own); err == nil {
			return append(bundle, '\n')
		}
	}
	return nil
}

// JavaRoots returns the certificates of Java's stores, in DER. JKS and a JDK's PKCS #12 both hold
// them as they are, so they are found by their opening: two long sequences, and version 3.
func JavaRoots(stores []string) (roots [][]byte) {
	const sequence, version3, head = "\x30\x82", "\xa0\x03\x02\x01\x02", 8
	for _, path := range stores {
		data, _ := nofollow.ReadFile(path, maxRootsFile) // Java could not read it either
		for at := bytes.Index(data, []byte(version3)); at >= 0; at = bytes.Index(data, []byte(version3)) {
			der := data[max(at-head, 0):]
			data = data[at+1:]
			if at < head || string(der[:2]) != sequence || string(der[4:6]) != sequence {
				continue
			}
			if size := 4 + int(binary.BigEndian.Uint16(der[2:])); size <= len(der) {
				roots = append(roots, der[:size])
			}
		}
	}
	return roots
}

// ReadRoots returns the certificates of a PEM file, and none of the keys that it may hold as well.
func ReadRoots(path string) ([]byte, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a FIFO must not hang the start
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > maxRootsFile {
		return nil, errors.Join(err, fmt.Errorf("%s is not a regular file of at most %d MiB", path, maxRootsFile>>20))
	}
	data, err := io.ReadAll(io.LimitReader(f, maxRootsFile))
	if err != nil {
		return nil, err
	}
	var roots []byte
	data = bytes.ReplaceAll(data, []byte("\ufeff"), nil)
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			roots = append(roots, pem.EncodeToMemory(&pem.Block{Type: block.Type, Bytes: block.Bytes})...)
		}
	}
	if roots == nil {
		return nil, hint.With(fmt.Errorf("%s holds no PEM certificate", path),
			"if it is in DER, convert it: openssl x509 -inform der -in %s -out ca.pem", text.Quote(path))
	}
	return roots, nil
}
