package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"asb/internal/agent/known"
	"asb/internal/credential"
	"asb/internal/document"
	"asb/internal/rule"
)

// leftOut takes the place of a credential that is only part of a value.
const leftOut = "LEFT_OUT_BY_ASB"

// A Found is what may be a credential in an agent's settings.
type Found struct {
	Name     string // by which the user passes it, as if it were a variable
	Variable string // its own name, if it is in a table of variables
	Value    string
	Endpoint string // the server that gets it in a header, if the settings say
}

// Scrub calls replace for each credential in doc: in variables, headers, arguments, addresses and
// any other value. The result takes its place, and "" leaves it out. Names depend on doc alone.
func Scrub(doc document.Document, replace func(Found) string) {
	scrubber{replace: replace, taken: map[string]bool{}}.table(doc, "")
}

type scrubber struct {
	replace  func(Found) string
	taken    map[string]bool
	entry    string // the server or provider that is being described
	endpoint string
}

// table scrubs the table that is kept under name.
func (s scrubber) table(t document.Document, name string) {
	variables := slices.Contains([]string{"env", "environment", "set"}, name)
	switch {
	case name == "env_http_headers": // names variables
		return
	case variables:
		s.endpoint = ""
	case !strings.HasSuffix(strings.ToLower(name), "headers"):
		if name != "options" {
			s.entry = name
		}
		s.endpoint = cmp.Or(
			t.Text("url"),
			t.Text("httpUrl"),
			t.Text("serverUrl"),
			t.Text("base_url"),
			t.Text("baseURL"),
			t.Text("baseUrl"),
		)
	}
	for _, key := range slices.Sorted(maps.Keys(t)) {
		switch value := t[key].(type) {
		case map[string]any:
			s.table(value, key)
		case []any:
			s.list(value, key)
		case string, json.Number, int64:
			before := fmt.Sprint(value)
			after := s.value(key, before, variables)
			if after != before {
				t[key] = after
			}
			if after == "" && before != "" {
				delete(t, key)
			}
		}
	}
}

func (s scrubber) value(key, value string, variable bool) string {
	if variable && credential.Holds(key, value) {
		return s.replace(Found{Name: s.name(key), Variable: key, Value: value})
	}
	if !credential.Is(key, value) {
		return s.text(key, "", value)
	}
	scheme := ""
	first, _, twoWords := strings.Cut(value, " ")
	if twoWords && slices.Contains([]string{"Bearer", "Basic", "Token"}, first) {
		scheme = first + " "
	}
	after := s.replace(Found{Name: s.name(key), Value: value[len(scheme):], Endpoint: s.endpoint})
	if after == "" {
		return ""
	}
	return scheme + after
}

// list scrubs a list, which may be a command's arguments.
func (s scrubber) list(items []any, key string) {
	option := "--" + key
	for i, item := range items {
		switch item := item.(type) {
		case map[string]any:
			s.table(item, cmp.Or(document.Document(item).Text("name"), key))
		case []any:
			s.list(item, key)
		case string:
			items[i] = s.text(key, option+` "`, item)
			option = "--" + key
			if strings.HasPrefix(item, "-") && !strings.ContainsAny(item, " =") {
				option = item
			}
		}
	}
}

// text scrubs the parts of a value, which is read as if it came after context.
func (s scrubber) text(key, context, value string) string {
	prose := slices.ContainsFunc([]string{"instructions", "prompt", "description"},
		func(word string) bool { return strings.HasSuffix(strings.ToLower(key), word) })
	var out strings.Builder
	text, at := context+value, len(context)
	for _, span := range credential.Find(text) {
		secret := text[span.Start:span.End]
		mereWord := prose && !credential.Is("", secret)
		if span.Start < at || mereWord {
			continue
		}
		out.WriteString(text[at:span.Start])
		out.WriteString(cmp.Or(s.replace(Found{Name: s.name(cmp.Or(span.Name, "token")), Value: secret}), leftOut))
		at = span.End
	}
	return out.String() + text[at:]
}

// name makes one that is unique in the file, such as JIRA_API_TOKEN for --api-token of the server jira.
func (s scrubber) name(key string) string {
	words := strings.FieldsFunc(strings.ToUpper(s.entry+" "+key),
		func(r rune) bool { return (r < 'A' || r > 'Z') && (r < '0' || r > '9') })
	name := strings.Join(words, "_")
	// A server's credential must not be taken for the agent's own key or endpoint.
	providers := func(p known.Provider) bool {
		return s.entry != "" && slices.Contains(slices.Concat(p.Keys, p.Endpoints), name)
	}
	for n := 2; s.taken[name] || slices.ContainsFunc(known.Providers(), providers); n++ {
		name = fmt.Sprint(strings.Join(words, "_"), "_", n)
	}
	s.taken[name] = true
	return name
}

// Hosts returns where the credential is meant to go, if that is certain. A guess would hand it to a stranger.
func (f Found) Hosts() (hosts []rule.Host) {
	endpoints := []string{f.Endpoint}
	for _, p := range known.Providers() {
		if p.General && slices.Contains(p.Keys, f.Variable) {
			endpoints = append(endpoints, "https://"+p.Hosts[0])
		}
	}
	for _, endpoint := range endpoints {
		u, err := url.Parse(endpoint)
		if err != nil || strings.ContainsFunc(f.Value, unicode.IsControl) {
			continue
		}
		if h, ok := rule.HostOfURL(u); ok {
			hosts = append(hosts, h)
		}
	}
	return hosts
}

// ScrubYAML takes the lines with credentials out of YAML such as aider's, which has "openai-api-key: …".
func ScrubYAML(content string) string {
	var out strings.Builder
	dropping := false
	for line := range strings.Lines(content) {
		key, _, isKey := strings.Cut(line, ":")
		credentialKey := isKey && !strings.ContainsAny(strings.TrimSpace(key), " #") && credential.Named(key)
		itsItem := dropping && strings.HasPrefix(strings.TrimSpace(line), "- ")
		dropping = credentialKey || itsItem
		if !dropping && len(credential.Find(line)) == 0 {
			out.WriteString(line)
		}
	}
	return out.String()
}
