package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/agent/known"
	"asb/internal/rule"
)

// An agentField is one that a user can give an agent, with the check of each value.
type agentField struct {
	name  string
	check func(string) (string, error)
	list  *[]string // for a list,
	text  *string   // or for one value
}

// definedAgent reads a row for the table of agents.
func definedAgent() kind[known.Agent] {
	var f form
	for _, field := range new(agentRow).fields() {
		f.fields = append(f.fields, field.form())
	}
	return kind[known.Agent]{f, parseAgent, func(a known.Agent) string { return a.Name }}
}

func (f agentField) form() field {
	return field{name: f.name, list: f.list != nil, required: f.name == "name" || f.name == "dirs"}
}

// An agentRow holds as lists what the table keeps in another form.
type agentRow struct {
	known.Agent
	settings, logins, secrets, above, state []string
}

func (r *agentRow) fields() []agentField {
	return []agentField{
		{"name", SandboxName, nil, &r.Name},
		{"packages", nonEmpty, &r.Packages, nil},
		{"hosts", hostText, &r.Hosts, nil},
		{"telemetry", hostText, &r.Telemetry, nil},
		{"providers", providerName, &r.Providers, nil},
		{"api_hosts", hostText, &r.Own.Hosts, nil},
		{"keys", variableName, &r.Own.Keys, nil},
		{"endpoints", variableName, &r.Own.Endpoints, nil},
		{"env", variablePattern, &r.Env, nil},
		{"set", assignment, &r.Set, nil},
		{"dirs", pathBelow, &r.Dirs, nil},
		{"dir_env", variableName, nil, &r.DirEnv},
		{
			"settings",
			pathBelow,
			&r.settings,
			nil,
		},
		{"extras", pathBelow, &r.Extras, nil},
		{"above", pathBelow, &r.above, nil},
		{"logins", pathBelow, &r.logins, nil},
		{"secrets", pathBelow, &r.secrets, nil},
		{"transcripts", pathBelow, &r.Transcripts, nil},
		{"state", pathBelow, &r.state, nil},
		{
			"instructions",
			pathBelow,
			nil,
			&r.Note.Files,
		},
		{"note_args", nonEmpty, &r.Note.Args, nil},
		{"note_env", assignment, nil, &r.Note.Env},
		{
			"sandbox_args",
			nonEmpty,
			&r.Sandbox.Args,
			nil,
		},
		{"sandbox_flags", nonEmpty, &r.Sandbox.Flags, nil},
		{"sandbox_env", variableName, nil, &r.Sandbox.Env},
	}
}

func parseAgent(it item) (known.Agent, error) {
	var r agentRow
	for _, field := range r.fields() {
		values, err := each(it.fields[field.name], field.check)
		switch {
		case err != nil:
			return known.Agent{}, fmt.Errorf("%s: %w", field.name, err)
		case field.list != nil:
			*field.list = values
		default:
			*field.text = cmp.Or(values...)
		}
	}
	_, taken := known.With(nil).Named(r.Name)
	if taken || len(r.Dirs) == 0 {
		return known.Agent{}, fmt.Errorf("%s needs a name that none of asb's own agents has, and a directory in dirs",
			r.Name)
	}
	r.Settings = known.Files("", strings.Join(r.settings, " ")+" "+r.Note.Files)
	r.Secrets, r.Above, r.State = strings.Join(r.secrets, " "), strings.Join(r.above, " "), strings.Join(r.state, " ")
	r.Sandbox.Default = len(r.Sandbox.Args) > 0
	for _, path := range r.logins {
		r.Logins = append(r.Logins, known.Login{Path: path})
	}
	return r.Agent, nil
}

func pathBelow(s string) (string, error) {
	path := filepath.Clean(strings.TrimPrefix(s, "~/"))
	if !filepath.IsLocal(path) || path == "." || path == "~" || len(strings.Fields(path)) != 1 {
		return "", fmt.Errorf("%q is not a path below the home, without spaces", s)
	}
	return path, nil
}

func hostText(s string) (string, error) {
	_, err := rule.ParseHost(s)
	return s, err
}

func providerName(s string) (string, error) {
	if !slices.ContainsFunc(known.Providers(), func(p known.Provider) bool { return p.Name == s }) {
		return "", fmt.Errorf("unknown provider %q: describe it with api_hosts and keys", s)
	}
	return s, nil
}

func assignment(s string) (string, error) {
	name, _, ok := strings.Cut(s, "=")
	if !ok {
		return "", fmt.Errorf("%q is not NAME=VALUE", s)
	}
	_, err := variableName(name)
	return s, err
}
