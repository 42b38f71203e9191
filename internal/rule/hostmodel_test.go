package rule

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// A modelHost is a rule or a destination in a form that takes no cleverness to match.
type modelHost struct {
	labels   []string
	wildcard bool
	bits     string // of an IPv4 address or prefix, as 0 and 1
	address  bool
	port     int
}

func (m modelHost) matches(d modelHost) bool {
	switch extra := len(d.labels) - len(m.labels); {
	case m.port != 0 && m.port != d.port, m.address != d.address:
		return false
	case m.address:
		return strings.HasPrefix(d.bits, m.bits)
	case m.wildcard:
		return extra > 0 && slices.Equal(d.labels[extra:], m.labels)
	}
	return slices.Equal(d.labels, m.labels)
}

func drawHost(t *rapid.T, isRule bool) modelHost {
	m := modelHost{address: rapid.IntRange(0, 2).Draw(t, "kind") == 0, port: rapid.IntRange(1, 2).Draw(t, "port")}
	m.labels = rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "ab"}), 1, 3).Draw(t, "labels")
	m.bits = fmt.Sprintf("%032b",
		rapid.SampledFrom([]uint32{0xc0000201, 0xc0000202, 0xc0000281, 0xc6336401}).Draw(t, "address"))
	if isRule {
		m.wildcard = !m.address && rapid.Bool().Draw(t, "wildcard")
		m.bits = m.bits[:rapid.IntRange(0, 32).Draw(t, "bits")]
		m.port = rapid.IntRange(0, 2).Draw(t, "rule port")
	}
	return m
}

// spell writes m in one of the ways that a person or a program might.
func (m modelHost) spell(t *rapid.T) string {
	host := strings.Join(m.labels, ".") + rapid.SampledFrom([]string{"", "."}).Draw(t, "dot")
	if rapid.Bool().Draw(t, "capitals") {
		host = strings.ToUpper(host)
	}
	if m.wildcard {
		host = "*." + host
	}
	if m.address {
		n, _ := strconv.ParseUint(m.bits+strings.Repeat("0", 32-len(m.bits)), 2, 32)
		host = fmt.Sprintf("%d.%d.%d.%d", byte(n>>24), byte(n>>16), byte(n>>8), byte(n))
		if len(m.bits) < 32 {
			host += "/" + strconv.Itoa(len(m.bits))
		} else if rapid.Bool().Draw(t, "mapped") {
			host = "[::ffff:" + host + "]"
		}
	}
	if m.port != 0 {
		host += ":" + strconv.Itoa(m.port)
	}
	return host
}

func TestHostMatcherAgreesWithASlowModel(t *testing.T) {
	type trial struct {
		rule, narrower Host
		dest           Dest
		want           bool
	}
	trials := rapid.Custom(func(t *rapid.T) trial {
		r, n, d := drawHost(t, true), drawHost(t, true), drawHost(t, false)
		rule, ruleErr := ParseHost(r.spell(t))
		narrower, narrowerErr := ParseHost(n.spell(t))
		dest, destErr := ParseDest(d.spell(t), 0)
		if ruleErr != nil || narrowerErr != nil || destErr != nil {
			panic(fmt.Sprint(ruleErr, narrowerErr, destErr))
		}
		return trial{rule, narrower, dest, r.matches(d)}
	})
	matched := 0
	for seed := range 5000 {
		c := trials.Example(seed)
		if c.rule.Matches(c.dest) != c.want {
			t.Fatalf("seed %d: %s matches %s: want %v", seed, c.rule, c.dest, c.want)
		}
		if c.rule.Covers(c.narrower) && c.narrower.Matches(c.dest) && !c.want {
			t.Fatalf("seed %d: %s covers %s but misses %s", seed, c.rule, c.narrower, c.dest)
		}
		if c.want {
			matched++
		}
	}
	if matched < 250 {
		t.Fatalf("only %d trials matched, so the test shows little", matched)
	}
}

func FuzzNormalizeName(f *testing.F) {
	for _, seed := range []string{"Example.COM.", "bücher.example", "１２７.０.０.１", "a\x00b", "xn--.a"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		name, err := NormalizeName(s)
		if err != nil {
			return
		}
		d, err := NewDest(name, 0)
		if err != nil || d.Name != name || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_.") != "" {
			t.Fatalf("%q gave %q, which reads back as %#v, %v", s, name, d, err)
		}
	})
}
