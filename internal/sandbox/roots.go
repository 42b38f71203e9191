package sandbox

import (
	"crypto/sha1"
	"crypto/x509"
	"encoding/binary"
	"encoding/pem"
	"fmt"
	"os"
	"slices"
	"strconv"
	"sync"

	"asb/guardian/broker"
	"asb/internal/host"
	"asb/internal/plan"
)

// roots are the authorities that a sandbox and its guardian trust.
type roots struct {
	// write makes the Plan's bundles: the system's roots, the user's and the run's authority. That takes
	// milliseconds, so it is done while the sandbox starts. Programs read a bundle before they connect,
	// which is why it cannot wait for the first connection.
	write func() error
	// pool is what the guardian verifies servers with, or nil for the system's roots alone.
	pool func() *x509.CertPool
}

// readRoots reads the user's files now, before the command could change one.
func readRoots(n plan.Network, b *broker.Broker) (roots, error) {
	r := roots{write: func() error { return nil }}
	if n.Bundle == "" && n.Upstream == nil {
		return r, nil
	}
	extra, err := extraRoots(n.Roots, n.BaseBundle)
	if n.Bundle != "" {
		r.write = func() error { return writeBundles(n, b, extra) }
	}
	r.pool = sync.OnceValue(func() *x509.CertPool {
		pool, err := x509.SystemCertPool()
		if err != nil {
			pool = x509.NewCertPool()
		}
		pool.AppendCertsFromPEM(extra)
		return pool
	})
	return r, err
}

func pemOf(der []byte) []byte { return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}) }

func writeBundles(n plan.Network, b *broker.Broker, added []byte) error {
	authority, err := b.Certificate()
	if err != nil {
		return err
	}
	if authority != nil {
		added = slices.Concat(added, pemOf(authority))
	}
	all := append(host.SystemRoots(n.BaseBundle), added...)
	err = os.WriteFile(n.Bundle, all, 0o600)
	if n.ExtraBundle != "" && err == nil {
		err = os.WriteFile(n.ExtraBundle, added, 0o600)
	}
	if n.JavaBundle == "" || err != nil {
		return err
	}
	own := host.JavaRoots(n.BaseJava)
	if len(own) == 0 {
		added = all
	}
	for block, rest := pem.Decode(added); block != nil; block, rest = pem.Decode(rest) {
		own = append(own, block.Bytes)
	}
	return os.WriteFile(n.JavaBundle, javaTrustStore(own), 0o600)
}

func extraRoots(files []plan.RootsFile, systemPath string) (all []byte, err error) {
	for _, file := range files {
		if file.Source == systemPath {
			continue
		}
		roots, err := host.ReadRoots(file.Source)
		if err != nil && file.Required {
			return nil, fmt.Errorf("%s: %w", file.Origin, err)
		}
		all = append(all, roots...)
	}
	return all, nil
}

// javaTrustStore writes certificates in the JKS format, with the password that every JDK's store has.
func javaTrustStore(certificates [][]byte) []byte {
	const magic, version, trustedCertificate = 0xfeedfeed, 2, 2
	const usualSize = 1536 // of an entry
	// The password in UTF-16, and the format's constant.
	const salt = "\x00c\x00h\x00a\x00n\x00g\x00e\x00i\x00t" + "Mighty Aphrodite"
	be := binary.BigEndian
	word := func(b []byte, s string) []byte { return append(be.AppendUint16(b, uint16(len(s))), s...) }
	store := append(make([]byte, 0, len(certificates)*usualSize), salt...)
	store = be.AppendUint32(be.AppendUint32(be.AppendUint32(store, magic), version), uint32(len(certificates)))
	for i, der := range certificates {
		store = word(be.AppendUint32(store, trustedCertificate), strconv.Itoa(i))
		store = word(be.AppendUint64(store, 0), "X.509") // the date and the type
		store = append(be.AppendUint32(store, uint32(len(der))), der...)
	}
	digest := sha1.Sum(store)
	return append(store[len(salt):], digest[:]...)
}
