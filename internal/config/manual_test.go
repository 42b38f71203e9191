package config

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

const marker = "<!-- The rest is generated from internal/config/keys.go: UPDATE=1 go test ./internal/config -->\n"

func TestManualIsCurrent(t *testing.T) {
	const path = "../../docs/config.md"
	old, err := os.ReadFile(path)
	must(t, err)
	prose, _, _ := strings.Cut(string(old), marker)
	current(t, path, prose+marker+reference())
}

func TestSchemaIsCurrent(t *testing.T) {
	data, err := json.MarshalIndent(JSONSchema(), "", "  ")
	must(t, err)
	current(t, "../../docs/config.schema.json", string(data)+"\n")
}

func current(t *testing.T, path, want string) {
	if os.Getenv("UPDATE") != "" {
		must(t, os.WriteFile(path, []byte(want), 0o644))
	}
	if got, _ := os.ReadFile(path); string(got) != want {
		t.Errorf("%s is out of date: UPDATE=1 go test ./internal/config", path)
	}
}

func reference() string {
	var b strings.Builder
	var last string
	row := func(cells ...string) {
		for i, cell := range cells {
			cells[i] = strings.ReplaceAll(cell, "|", `\|`)
		}
		fmt.Fprintf(&b, "| %s |\n", strings.Join(cells, " | "))
	}
	for _, k := range keys(new(Settings)) {
		section, _, _ := strings.Cut(k.name, ".")
		if k.noFile {
			section = "Not in files"
		}
		if section != last {
			fmt.Fprintf(&b, "\n### %s\n\n", section)
			row("Key", "Value", "Default", "Flag, variable", "Meaning")
			row("---", "---", "---", "---", "---")
		}
		last = section
		row(code(k.name), k.describeValue(), k.describeDefault(), k.describeWays(), k.describeMeaning())
	}
	return b.String()
}

func code(s string) string {
	if s == "" {
		return ""
	}
	return "`" + s + "`"
}

func (k key) describeValue() string {
	value := k.form.noun
	if k.form.enum != nil {
		value = code(strings.Join(k.form.enum, "`, `"))
	}
	if k.form.fields != nil {
		value = code("{" + strings.Join(k.form.fieldNames(), ", ") + "}")
	}
	return map[shape]string{list: "list of ", replaced: "list of ", mapping: "map of name to "}[k.shape] + value
}

func (k key) describeDefault() string {
	if k.startDef != "" {
		return code(k.def) + "; " + code(k.startDef) + " for `start`"
	}
	return code(k.def)
}

func (k key) describeWays() string {
	var ways []string
	for _, f := range k.flags {
		way := "--" + f.name
		if argument, _ := pflag.UnquoteUsage(&pflag.Flag{Usage: f.usage, Value: flagValue{flag: f}}); argument != "" {
			way += " " + argument
		}
		ways = append(ways, code(way))
	}
	if k.variable != "" {
		ways = append(ways, code(k.variable))
	}
	return strings.Join(ways, ", ")
}

func (k key) describeMeaning() string {
	meaning := k.doc
	if k.example != "" && k.def == "" {
		meaning += " Example: " + code(k.example) + "."
	}
	if k.narrows.test != nil {
		meaning += " Applies without approval: " + k.narrows.doc + "."
	}
	return meaning
}
