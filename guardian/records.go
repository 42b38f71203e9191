package guardian

import (
	"context"
	"net/netip"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/dns/dnsmessage"

	"asb/guardian/policy"
	"asb/internal/rule"
)

// queryPatience is less than the five seconds after which clients send a query again.
const queryPatience = 3 * time.Second

type records = []dnsmessage.ResourceBody

func (g *Guardian) answer(ctx context.Context, q dnsmessage.Question) (records, dnsmessage.RCode) {
	name, err := rule.NormalizeName(q.Name.String())
	if err != nil || policy.InDomain(name, "invalid") {
		return nil, dnsmessage.RCodeNameError
	}
	ctx, cancel := context.WithTimeout(ctx, queryPatience)
	defer cancel()
	switch q.Type {
	case dnsmessage.TypeA, dnsmessage.TypeAAAA:
		return g.addressRecords(ctx, name, q.Type)
	case dnsmessage.TypePTR:
		return g.pointerRecord(name)
	case dnsmessage.TypeSRV, dnsmessage.TypeTXT, dnsmessage.TypeMX, dnsmessage.TypeNS, dnsmessage.TypeCNAME:
		return g.forwardedRecords(ctx, name, q.Type)
	}
	// That includes HTTPS records, whose address hints and keys would hide the name from the guardian.
	return nil, dnsmessage.RCodeSuccess
}

// addressRecords gives an alias, which is always IPv4. The real address may be of either family.
func (g *Guardian) addressRecords(ctx context.Context, name string, kind dnsmessage.Type) (records, dnsmessage.RCode) {
	p, d := g.policy.Load(), rule.Dest{Name: name}
	_, pinned := p.Address(d)
	switch local := policy.InDomain(name, "localhost") && !pinned; {
	case local && kind == dnsmessage.TypeA:
		return records{&dnsmessage.AResource{A: loopbacks()[0].As4()}}, dnsmessage.RCodeSuccess
	case local:
		return records{&dnsmessage.AAAAResource{AAAA: loopbacks()[1].As16()}}, dnsmessage.RCodeSuccess
	}
	seen, err := g.look(ctx, p, d)
	switch {
	case notFound(err):
		return nil, dnsmessage.RCodeNameError
	case kind == dnsmessage.TypeA:
		return records{&dnsmessage.AResource{A: g.aliases.address(sighted{name, seen}).As4()}}, dnsmessage.RCodeSuccess
	}
	return nil, dnsmessage.RCodeSuccess
}

// look finds what kind of addresses d has. Only a name that is allowed is looked up.
func (g *Guardian) look(ctx context.Context, p *policy.Policy, d rule.Dest) (sight, error) {
	if _, sandbox := policy.Sandbox(d); sandbox {
		return seenPrivate, nil
	}
	_, pinned := p.Address(d)
	if !pinned && (p.Decide(d).Action != policy.Allow || g.viaUpstream(p, d)) {
		return notSeen, nil
	}
	addrs, err := g.addresses(ctx, p, d)
	if err != nil || slices.ContainsFunc(addrs, notGlobal) {
		return seenPrivate, err
	}
	return seenPublic, nil
}

func notGlobal(addr netip.Addr) bool { return !policy.Global(addr) }

func (g *Guardian) pointerRecord(name string) (records, dnsmessage.RCode) {
	octets := strings.Split(strings.TrimSuffix(name, ".in-addr.arpa"), ".")
	slices.Reverse(octets)
	if addr, err := netip.ParseAddr(strings.Join(octets, ".")); err == nil {
		if target, known := g.aliases.name(addr); known {
			return records{&dnsmessage.PTRResource{PTR: dnsName(target.name)}}, dnsmessage.RCodeSuccess
		}
	}
	return nil, dnsmessage.RCodeNameError
}

func (g *Guardian) forwardedRecords(
	ctx context.Context,
	name string,
	kind dnsmessage.Type,
) (records, dnsmessage.RCode) {
	d := rule.Dest{Name: name}
	v := g.policy.Load().Decide(d)
	if owner := serviceOwner(name); v.Needs != "" && owner != name {
		d.Name = owner
		v = g.policy.Load().Decide(d)
	}
	if v.Action != policy.Allow {
		v.Reason = strings.TrimPrefix(kind.String(), "Type") + " lookup: " + v.Reason
		g.recordRefusal(&refusal{d, v})
		return nil, dnsmessage.RCodeSuccess
	}
	found, err := lookupRecords(ctx, g.host.resolver, name, kind)
	if err != nil && !notFound(err) {
		return nil, dnsmessage.RCodeServerFailure
	}
	return found, dnsmessage.RCodeSuccess
}

// serviceOwner returns db.example.com for _mongodb._tcp.db.example.com.
func serviceOwner(name string) string {
	labels := strings.SplitN(name, ".", 3)
	if len(labels) == 3 && strings.HasPrefix(name, "_") && (labels[1] == "_tcp" || labels[1] == "_udp") {
		return labels[2]
	}
	return name
}

func lookupRecords(ctx context.Context, r resolver, name string, kind dnsmessage.Type) (found records, err error) {
	switch kind {
	case dnsmessage.TypeSRV:
		_, all, err := r.LookupSRV(ctx, "", "", name)
		for _, srv := range all {
			found = append(
				found,
				&dnsmessage.SRVResource{
					Priority: srv.Priority,
					Weight:   srv.Weight,
					Port:     srv.Port,
					Target:   dnsName(srv.Target),
				},
			)
		}
		return found, err
	case dnsmessage.TypeTXT:
		all, err := r.LookupTXT(ctx, name)
		for _, txt := range all {
			found = append(found, textRecord(txt))
		}
		return found, err
	case dnsmessage.TypeMX:
		all, err := r.LookupMX(ctx, name)
		for _, mx := range all {
			found = append(found, &dnsmessage.MXResource{Pref: mx.Pref, MX: dnsName(mx.Host)})
		}
		return found, err
	case dnsmessage.TypeNS:
		all, err := r.LookupNS(ctx, name)
		for _, ns := range all {
			found = append(found, &dnsmessage.NSResource{NS: dnsName(ns.Host)})
		}
		return found, err
	}
	target, err := r.LookupCNAME(ctx, name)
	if err != nil || strings.EqualFold(target, name+".") {
		return nil, err
	}
	return records{&dnsmessage.CNAMEResource{CNAME: dnsName(target)}}, nil
}

func textRecord(txt string) *dnsmessage.TXTResource {
	const longest = 255
	var record dnsmessage.TXTResource
	for ; len(txt) > longest; txt = txt[longest:] {
		record.TXT = append(record.TXT, txt[:longest])
	}
	record.TXT = append(record.TXT, txt)
	return &record
}

// dnsName returns the zero Name, which cannot be packed, for one that is too long.
func dnsName(name string) dnsmessage.Name {
	n, _ := dnsmessage.NewName(strings.TrimSuffix(name, ".") + ".")
	return n
}
