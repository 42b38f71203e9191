package darwin

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// This is a model of how Seatbelt decides, written from its documented behaviour. It reads the
// profile's text and parameters, as sandbox-exec does, and fails on anything it does not know.

// A form is an atom or a list.
type form struct {
	atom string
	list []form
}

func (f form) head() string { return f.list[0].atom }

func parse(t testing.TB, text string) []form {
	stack := [][]form{nil}
	for _, token := range regexp.MustCompile(`;.*|[()]|#?"[^"]*"|[^\s()]+`).FindAllString(text, -1) {
		top := len(stack) - 1
		switch {
		case token[0] == ';':
		case token == "(":
			stack = append(stack, nil)
		case token == ")":
			stack[top-1] = append(stack[top-1], form{list: stack[top]})
			stack = stack[:top]
		default:
			stack[top] = append(stack[top], form{atom: strings.Trim(strings.TrimPrefix(token, "#"), `"`)})
		}
	}
	if len(stack) != 1 {
		t.Fatal("the profile's parentheses do not balance")
	}
	return stack[0]
}

// An access is one question to the kernel.
type access struct {
	op     string
	target string // a path, a name, or host:port
	own    bool   // the terminal or process belongs to the sandbox
}

type evaluator struct {
	t      testing.TB
	rules  []form
	params map[string]string
}

func newEvaluator(t testing.TB, p Policy) evaluator {
	e := evaluator{t: t, rules: parse(t, p.Text)[1:], params: map[string]string{}}
	for _, param := range p.Params {
		name, value, _ := strings.Cut(param, "=")
		e.params[name] = value
	}
	return e
}

// allows takes the last rule that names the operation, else the last with a wildcard, else the default.
func (e evaluator) allows(a access) bool {
	for _, names := range []func(string) bool{
		func(op string) bool { return op == a.op },
		func(op string) bool {
			return strings.HasSuffix(op, "*") && strings.HasPrefix(a.op, strings.TrimSuffix(op, "*"))
		},
		func(op string) bool { return op == "default" },
	} {
		for _, rule := range slices.Backward(e.rules) {
			if e.applies(rule, names, a) {
				return rule.head() == "allow"
			}
		}
	}
	return true
}

func (e evaluator) applies(rule form, names func(string) bool, a access) bool {
	if !slices.ContainsFunc(rule.list[1:], func(f form) bool { return f.list == nil && names(f.atom) }) {
		return false
	}
	filters := slices.DeleteFunc(slices.Clone(rule.list), func(f form) bool { return f.list == nil })
	return len(filters) == 0 || slices.ContainsFunc(filters, func(f form) bool { return e.matches(f, a) })
}

func (e evaluator) matches(filter form, a access) bool {
	switch filter.head() {
	case "literal", "global-name", "local-name", "preference-domain", "sysctl-name":
		return a.target == e.value(filter.list[1])
	case "subpath":
		return strings.HasPrefix(a.target+"/", strings.TrimSuffix(e.value(filter.list[1]), "/")+"/")
	case "sysctl-name-prefix":
		return strings.HasPrefix(a.target, filter.list[1].atom)
	case "regex":
		return regexp.MustCompile(filter.list[1].atom).MatchString(a.target)
	case "extension", "target":
		return a.own
	case "require-all":
		return !slices.ContainsFunc(filter.list[1:], func(f form) bool { return !e.matches(f, a) })
	case "fcntl-command":
		return slices.ContainsFunc(filter.list[1:], func(f form) bool { return f.atom == a.target })
	case "remote", "local":
		if filter.list[1].atom == "unix-socket" {
			return e.matches(filter.list[2], a)
		}
		// Every outbound connection has a local address.
		anyLocal := filter.head() == "local" && a.op == "network-outbound"
		return anyLocal || a.target == filter.list[2].atom
	}
	e.t.Fatalf("unknown filter %s", filter.head())
	return false
}

func (e evaluator) value(f form) string {
	if f.list == nil {
		return f.atom
	}
	value, ok := e.params[f.list[1].atom]
	if !ok {
		e.t.Fatalf("parameter %s is not set", f.list[1].atom)
	}
	return value
}
