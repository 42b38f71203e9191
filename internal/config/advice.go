package config

import (
	"fmt"
	"slices"

	"asb/internal/hint"
	"asb/internal/rule"
	"asb/internal/text"
)

// advice names the ways in which an edit does not do what it seems to.
func (e Edit) advice(r Edited) (notices []hint.Notice) {
	warn := func(next, format string, args ...any) {
		notices = append(notices, hint.Notice{Text: fmt.Sprintf(format, args...), Hint: next, Warning: true})
	}
	values := slices.DeleteFunc(r.Loaded.Values(), func(v Value) bool { return !e.Remove && v.Key != KeyDenyList })
	for _, value := range slices.Concat(r.Changed, r.Unchanged) {
		for _, v := range values {
			switch {
			case e.Remove && v.Key == e.Key && v.Text == value:
				warn("to remove that too: "+v.Undo(), "%s is still in %s at %s", value, v.Key, v.Origin)
			case !e.Remove && e.Key == KeyAllow && v.Key == KeyDenyList && covers(v.Text, value):
				warn("to lift it: "+v.Undo(), "%s stays denied, by %s at %s", value, v.Text, v.Origin)
			}
		}
	}
	commands := r.Loaded.Settings.Shell.AllowedCommands
	switch {
	case e.Key != KeyAllowedCommands || len(r.Changed) == 0:
	case len(commands) == 0:
		warn("", "%s is now empty, so asb starts any command", e.Key)
	case !e.Remove && len(commands) == len(r.Changed):
		warn("", "asb now starts only these commands: %s", text.Command(commands))
	}
	return notices
}

func covers(wide, narrow string) bool {
	hosts, err := each([]string{wide, narrow}, rule.ParseHost)
	return err == nil && hosts[0].Covers(hosts[1])
}

// EditCommand returns the name of the command that edits a list.
func EditCommand(key string) string {
	return map[string]string{
		KeyAllow: "allow", KeyDenyList: "deny", KeyAllowedCommands: "allow-command",
		KeyEnvAllow: "allow-env", KeyDenyRead: "block-path",
	}[key]
}

// Undo returns the command that takes back v, an entry of an editable list.
func (v Value) Undo() string {
	command := EditCommand(v.Key)
	if v.Origin.Profile != "" {
		return "remove it at " + v.Origin.String()
	}
	switch v.Origin.Layer {
	case LayerPolicy:
		return "ask whoever manages " + v.Origin.Source
	case LayerLocal:
		command += " --local"
	case LayerFlag:
		return "leave out " + v.Origin.Source + " " + text.Quote(v.Text)
	case LayerProject:
		command += " --project"
	}
	return "asb " + command + " --remove " + text.Quote(v.Text)
}
