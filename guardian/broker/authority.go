package broker

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"asb/internal/rule"
)

const day = 24 * time.Hour

// An authority lasts for one run. Its key is never written anywhere.
type authority struct {
	cert    *x509.Certificate
	key     *ecdsa.PrivateKey
	leafKey func() (*ecdsa.PrivateKey, error)
}

func newKey() (*ecdsa.PrivateKey, error) { return ecdsa.GenerateKey(elliptic.P256(), rand.Reader) }

func newAuthority(hosts []rule.Host) (*authority, error) {
	key, err := newKey()
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		// The name is new each time, so that a client that has seen another run's cannot mix them up.
		Subject:   pkix.Name{Organization: []string{"asb"}, CommonName: "asb sandbox " + rand.Text()[:8]},
		NotBefore: time.Now().Add(-day), NotAfter: time.Now().Add(3650 * day),
		KeyUsage: x509.KeyUsageCertSign, BasicConstraintsValid: true, IsCA: true, MaxPathLenZero: true,
	}
	constrain(template, hosts)
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	cert, err := x509.ParseCertificate(der)
	return &authority{cert, key, sync.OnceValues(newKey)}, err
}

// constrain limits the authority to hosts. A kind of name with no constraint would be unlimited.
func constrain(c *x509.Certificate, hosts []rule.Host) {
	c.PermittedDNSDomainsCritical = true
	if slices.ContainsFunc(hosts, isLocalRule) {
		hosts = slices.Clone(hosts)
		for _, d := range spellings(rule.Dest{Name: "localhost"}) {
			hosts = append(hosts, d.Rule())
		}
	}
	for _, h := range hosts {
		if h.Prefix.IsValid() {
			c.PermittedIPRanges = append(c.PermittedIPRanges, ipNet(h.Prefix))
		} else if !slices.Contains(c.PermittedDNSDomains, h.Name) {
			c.PermittedDNSDomains = append(c.PermittedDNSDomains, h.Name)
		}
	}
	if c.PermittedDNSDomains == nil {
		c.PermittedDNSDomains = []string{"invalid"}
	}
	if c.PermittedIPRanges == nil {
		c.ExcludedIPRanges = []*net.IPNet{
			ipNet(netip.PrefixFrom(netip.IPv4Unspecified(), 0)),
			ipNet(netip.PrefixFrom(netip.IPv6Unspecified(), 0)),
		}
	}
}

func ipNet(p netip.Prefix) *net.IPNet {
	return &net.IPNet{IP: p.Addr().AsSlice(), Mask: net.CIDRMask(p.Bits(), p.Addr().BitLen())}
}

// spellings returns the hosts by which a client may know d.
func spellings(d rule.Dest) []rule.Dest {
	if !isLocal(d) {
		return []rule.Dest{d}
	}
	var all []rule.Dest
	for _, host := range localHosts() {
		d, _ := rule.NewDest(host, 0)
		all = append(all, d)
	}
	return all
}

// issue signs a certificate for each connection, which costs less than the handshake does.
func (a *authority) issue(d rule.Dest) (*tls.Certificate, error) {
	key, err := a.leafKey()
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{Organization: []string{"asb"}},
		NotBefore: time.Now().Add(-day), NotAfter: time.Now().Add(7 * day),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, d := range spellings(d) {
		if d.Addr.IsValid() {
			template.IPAddresses = append(template.IPAddresses, d.Addr.AsSlice())
		} else {
			template.DNSNames = append(template.DNSNames, d.Name)
		}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, a.cert, key.Public(), a.key)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}
