package known

import (
	"reflect"
	"testing"

	"asb/internal/document"
)

func TestReference(t *testing.T) {
	for value, want := range map[string]string{
		"{env:MY_KEY}": "MY_KEY", "${env:KEY}": "KEY", "Bearer ${KEY}": "KEY", "$MY_KEY": "MY_KEY",
		"$ECRET1": "", "$A_b_C": "", "${KEY:-sk-default}": "", "sk-ant-123": "", "x${KEY}": "", "${KEY}x": "", "": "",
	} {
		if got := Reference(value); got != want {
			t.Errorf("Reference(%q) = %q, want %q", value, got, want)
		}
	}
}

func TestOpenCodesProviders(t *testing.T) {
	const path = ".config/opencode/opencode.json"
	doc, err := document.Parse(path, `{"provider": {
		"anthropic": {"options": {"baseURL": "https://a.example.com"}},
		"mine": {"options": {"baseURL": "https://b.example.com", "apiKey": "{env:MY_KEY}"}},
		"openai": {"options": {"timeout": 5}}, "odd": 7}}`)
	want := []Provider{
		{URL: "https://a.example.com", Keys: []string{"ANTHROPIC_API_KEY"}},
		{URL: "https://b.example.com", Keys: []string{"MY_KEY"}},
	}
	if got := opencode().CustomProviders(map[string]document.Document{path: doc}); err != nil ||
		!reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}
