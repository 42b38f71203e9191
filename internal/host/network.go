package host

import (
	"bytes"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"asb/internal/hint"
	"asb/internal/text"
)

const maxRootsFile = 8 << 20

// SystemRoots returns the path and the content of the system's certificate bundle, if it has one.
func SystemRoots() (path string, bundle []byte) {
	for _, path := range []string{
		"/etc/ssl/certs/ca-certificates.crt",                // Debian, Arch, Alpine, NixOS
		"/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", // Fedora
		"/etc/pki/tls/certs/ca-bundle.crt",
		"/etc/ssl/ca-bundle.pem", // openSUSE
		"/etc/ssl/cert.pem",      // macOS
	} {
		if bundle, err := os.ReadFile(path); err == nil {
			return path, append(bundle, '\n')
		}
	}
	return "", nil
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
	for block, rest := pem.Decode(bytes.ReplaceAll(data, []byte("\ufeff"), nil)); block != nil; block, rest = pem.Decode(rest) {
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
