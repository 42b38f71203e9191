package known

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"asb/internal/document"
)

// CustomProviders returns those that the agent's settings, given by path, describe.
func (a Agent) CustomProviders(settings map[string]document.Document) (found []Provider) {
	for _, path := range slices.Sorted(maps.Keys(settings)) {
		for key := range strings.FieldsSeq("model_providers provider providers modelProviders") {
			providers := settings[path].Table(key)
			for _, name := range slices.Sorted(maps.Keys(providers)) {
				document.Document{name: providers[name]}.Walk(func(t document.Document, key string) {
					if slices.Contains([]string{"base_url", "baseURL", "baseUrl"}, key) {
						found = append(found, Provider{URL: t.Text(key), Keys: keysOf(t, name)})
					}
				})
			}
		}
	}
	return found
}

// keysOf returns the variables whose values go to a provider.
func keysOf(t document.Document, provider string) []string {
	keys := []string{cmp.Or(t.Text("env_key"), t.Text("envKey"), Reference(t.Text("apiKey")), usualKey(provider))}
	headers := t.Table("env_http_headers")
	for _, header := range slices.Sorted(maps.Keys(headers)) {
		keys = append(keys, headers.Text(header))
	}
	return keys
}

func usualKey(provider string) string {
	for _, p := range Providers() {
		if p.Name == provider {
			return p.Keys[0]
		}
	}
	return ""
}

// Reference returns the variable that a setting such as "{env:NAME}" or "Bearer ${NAME}" stands
// for, or "". A bare $NAME needs an underscore, to tell it from a password.
func Reference(value string) string {
	value = strings.TrimPrefix(value, "Bearer ")
	for _, form := range [][2]string{{"${env:", "}"}, {"{env:", "}"}, {"${", "}"}, {"$", ""}} {
		rest, opens := strings.CutPrefix(value, form[0])
		name, closes := strings.CutSuffix(rest, form[1])
		if opens && closes && strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == "" &&
			(form[1] != "" || strings.Contains(name, "_")) {
			return name
		}
	}
	return ""
}
