package policy

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"asb/internal/rule"
)

func rules(t *testing.T, list string) (all []Rule) {
	for s := range strings.FieldsSeq(list) {
		h, err := rule.ParseHost(s)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, Rule{Host: h, Origin: "test"})
	}
	return all
}

// Nothing here is dialled: the addresses only go through the classifier.
func TestDecisions(t *testing.T) {
	const public = "93.184.215.14"
	own := []netip.Addr{netip.MustParseAddr("10.0.0.5")}
	for _, c := range []struct {
		def         Action
		allow, deny string
		dest, addr  string // addr is what dest resolves to
		want        Action
		fix         string
	}{
		{dest: "a.test:443", want: Deny, fix: "asb allow a.test"},
		{dest: "a.test:22", want: Deny, fix: "asb allow a.test:22"},
		{def: Ask, dest: "a.test:443", want: Ask, fix: "asb allow a.test"},
		{def: Ask, dest: "telemetry.test:443", want: Deny, fix: "asb allow telemetry.test"},
		{allow: "a.test", dest: "a.test:22", addr: public, want: Allow},
		{allow: "a.test:443", dest: "a.test:22", want: Deny, fix: "asb allow a.test:22"},
		{allow: "a.test:443", deny: "a.test:22", dest: "a.test", want: Allow},
		{allow: "a.test", deny: "*.test", dest: "a.test:443", want: Deny, fix: "asb deny --remove '*.test'"},
		{allow: "x.invalid", dest: "x.invalid:443", want: Deny},

		{allow: "10.0.0.0/8", dest: "10.1.1.1:443", want: Allow},
		{allow: "10.0.0.0/8", dest: "a.test:443", want: Deny, fix: "asb allow a.test"},
		{allow: "a.test", dest: "a.test:443", addr: "10.1.1.1", want: Allow},
		{allow: "a.test", deny: "10.0.0.0/8", dest: "a.test:443", addr: "10.1.1.1",
			want: Deny, fix: "asb deny --remove 10.0.0.0/8"},
		{allow: "a.test", deny: "10.0.0.0/8", dest: "a.test:443", addr: "64:ff9b::a01:101",
			want: Deny, fix: "asb deny --remove 10.0.0.0/8"},

		{allow: "a.test", dest: "a.test:443", addr: "127.0.0.1", want: Deny, fix: "asb allow 127.0.0.1:443"},
		{allow: "a.test", dest: "a.test:443", addr: "10.0.0.5", want: Deny, fix: "asb allow 10.0.0.5:443"},
		{allow: "a.test 0.0.0.0/0", dest: "a.test:443", addr: "127.0.0.1", want: Deny, fix: "asb allow 127.0.0.1:443"},
		{allow: "a.test 127.0.0.1:443", dest: "a.test:443", addr: "127.0.0.1", want: Allow},
		{allow: "a.test", dest: "a.test:5432", addr: "::1", want: Allow},
		{dest: "localhost:5432", addr: "::1", want: Allow},
		{dest: "localhost:5433", want: Deny, fix: "asb exec --host-port 5433 CMD"},
		{allow: "pinned.test", dest: "pinned.test:443", want: Allow},
		{dest: "pinned.test:443", want: Deny, fix: "asb allow pinned.test"},
		{allow: "pinned.test", deny: "127.0.0.0/8", dest: "pinned.test:443",
			want: Deny, fix: "asb deny --remove 127.0.0.0/8"},

		{def: Allow, dest: "a.test:443", addr: public, want: Allow},
		{def: Allow, dest: public + ":443", want: Allow},
		{def: Allow, dest: "a.test:443", addr: "10.1.1.1", want: Deny, fix: "asb allow a.test"},
		{def: Allow, dest: "10.1.1.1:443", want: Deny, fix: "asb allow 10.1.1.1"},
		{def: Allow, dest: "web.asb:3000", want: Deny, fix: "asb allow web.asb:3000"},
	} {
		p := Policy{
			Default:   c.def,
			Allow:     rules(t, c.allow),
			Deny:      rules(t, c.deny),
			HostPorts: []uint16{5432},
			Hosts: map[string]netip.Addr{
				"pinned.test": netip.MustParseAddr("127.0.0.1"),
			},
			Telemetry: []rule.Host{{Name: "telemetry.test"}},
		}
		d, err := rule.ParseDest(c.dest, 0)
		if err != nil {
			t.Fatal(err)
		}
		v := p.Decide(d)
		if c.addr != "" && v.Action == Allow {
			v = p.Check(d, v, netip.MustParseAddr(c.addr), own)
		}
		if v.Action != c.want || v.Fix != c.fix || v.Reason == "" {
			t.Errorf("%+v: got %+v", c, v)
		}
		if v.Needs != "" {
			p.Allow = append(p.Allow, rules(t, v.Needs)...)
			if v = p.Decide(d); c.addr != "" {
				v = p.Check(d, v, netip.MustParseAddr(c.addr), own)
			}
			if v.Action != Allow {
				t.Errorf("%+v: the suggested rule does not lift the refusal: %+v", c, v)
			}
		}
	}
}

func TestAddressClasses(t *testing.T) {
	for want, addrs := range map[class]string{
		loopback:  "127.0.0.1 127.9.9.9 0.0.0.0 :: ::1 ::ffff:127.0.0.1 ::127.0.0.1 64:ff9b::7f00:1 2002:7f00:1::",
		linkLocal: "169.254.0.1 ::ffff:169.254.0.1 64:ff9b::a9fe:1 fe80::1 fe80::1%lo",
		metadata:  "100.100.100.200 fd00:ec2::254",
		multicast: "224.0.0.1 255.255.255.255 ff02::1",
		private:   "10.0.0.1 172.31.0.1 192.168.0.1 100.64.0.1 198.18.0.1 192.0.2.1 fd00::1 2001:db8::1 64:ff9b::a00:1",
		ownAddr:   "192.168.0.7 64:ff9b::c0a8:7",
		public:    "172.32.0.1 100.128.0.1 2600::1 64:ff9b::6480:1",
	} {
		for s := range strings.FieldsSeq(addrs) {
			d, _ := rule.NewDest(s, 0)
			if got := classify(d.Addr, []netip.Addr{netip.MustParseAddr("192.168.0.7")}); got != want {
				t.Errorf("%s is %s, want %s", s, got, want)
			}
		}
	}
}

func TestPrivateValuesDoNotPrint(t *testing.T) {
	value := struct {
		P Private
		S []Secret
	}{Conceal("hunter2"), []Secret{{Value: Conceal("hunter2")}}}
	data, err := json.Marshal(value)
	shown := fmt.Sprintf("%s %v %+[2]v %#[2]v", data, value)
	if err != nil || strings.Contains(shown, "hunter2") || value.P.Reveal() != "hunter2" {
		t.Fatal(shown, err)
	}
}
