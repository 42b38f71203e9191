package sandbox

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"slices"
	"strings"

	"asb/internal/host"
	"asb/internal/plan"
)

// trust fills the Plan's bundle with the system's roots, the user's and the run's authority.
// It returns what the guardian verifies servers with. The user's files are read now, before the
// command could change one; parsing them takes milliseconds, and is left until it is needed.
func trust(p *plan.Plan, authority []byte) (func() *x509.CertPool, error) {
	// On macOS the file has been moved under another directory.
	bundle := slices.IndexFunc(p.Files, func(f plan.File) bool { return strings.HasSuffix(f.Path, plan.CABundle) })
	if bundle < 0 && p.Network.Upstream == nil {
		return nil, nil
	}
	systemPath, system := host.SystemRoots()
	extra, err := extraRoots(p.Network.Roots, systemPath)
	if err != nil {
		return nil, err
	}
	if bundle >= 0 {
		p.Files = slices.Clone(p.Files)
		p.Files[bundle].Content = string(system) + string(extra)
		if authority != nil {
			p.Files[bundle].Content += string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: authority}))
		}
	}
	return func() *x509.CertPool {
		pool, err := x509.SystemCertPool()
		if err != nil {
			pool = x509.NewCertPool()
		}
		pool.AppendCertsFromPEM(extra)
		return pool
	}, nil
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
