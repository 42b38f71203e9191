package config

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"asb/internal/agent/known"
	"asb/internal/hint"
	"asb/internal/rule"
	"asb/internal/text"
	"asb/internal/tool"
)

// NoProfile is the name that --profile takes to choose none.
const NoProfile = "none"

func profileName(s string) (string, error) {
	if s == "" || len(s) > 64 || !isWord(s, "_-") {
		return "", fmt.Errorf("%q is not a profile's name: use letters, digits, - and _", s)
	}
	return s, nil
}

// profiles reads the profiles section. Each holds what a file can, and the commands that it is for.
func (r *reader) profiles(n *yaml.Node) error {
	defer func() { r.origin.Profile = "" }()
	return r.pairs(n, keyProfiles, func(key, value *yaml.Node) error {
		r.origin.Profile = ""
		name, err := profileName(key.Value)
		if name == NoProfile {
			err = fmt.Errorf("%q cannot be a profile's name: --profile %[1]s means no profile", name)
		}
		if err != nil {
			return r.at(key).errorf("%w", err)
		}
		r.origin.Profile, r.named = name, append(r.named, name)
		return r.section("", value)
	})
}

// chooseProfile takes the profile that was asked for. Else the command gets all of the profile that names it,
// and the restrictions of every profile that may.
func (l *Loaded) chooseProfile(asked string) error {
	l.command = tool.Recognise(l.sources.Command, known.With(nil))
	l.profile, l.alsoProfiles, l.NearMisses = "", l.sources.alsoProfiles, nil
	var names []string
	for _, f := range l.everyFile() {
		names = append(names, f.profiles...)
	}
	switch {
	case asked == NoProfile:
		return nil
	case asked == "":
		return l.matchProfiles()
	case slices.Contains(names, asked) || l.sources.running:
		if l.sources.Flags.text(keyProfile)+os.Getenv("ASB_PROFILE")+l.sources.profile == "" {
			l.alsoProfiles = mayFit(l.matches()) // a running sandbox's choice lifts none of a joiner's restrictions
		}
		l.profile = asked
		return nil
	case len(names) == 0:
		return hint.With(fmt.Errorf("unknown profile %q", asked),
			"no config defines one; `asb init --dry-run` shows how")
	}
	return suggest(fmt.Errorf("unknown profile %q", asked), asked, names)
}

// A match is the rule of a profile that the command fits best.
type match struct {
	fit    tool.Fit
	rule   string
	obeyed bool
}

func (l *Loaded) matches() map[string]match {
	best, agents := map[string]match{}, known.With(nil)
	for _, f := range l.everyFile() {
		for _, it := range f.items {
			if it.key != keyCommands {
				continue
			}
			r, err := rule.ParseCommand(it.text)
			if err != nil { // applying the file reports it
				continue
			}
			fit := tool.Match(r, l.sources.Command, agents)
			if agent := l.sources.Flags.text("agent.name"); agent != "" {
				fit = max(fit, min(tool.Maybe, tool.Match(r, []string{agent}, agents)))
			}
			if !l.obeys(f) {
				fit = min(fit, tool.Maybe)
			}
			if fit > best[it.origin.Profile].fit {
				best[it.origin.Profile] = match{fit, it.text, l.obeys(f)}
			}
		}
	}
	return best
}

func mayFit(matches map[string]match) []string {
	return slices.DeleteFunc(slices.Collect(maps.Keys(matches)), func(name string) bool {
		return matches[name].fit < tool.Maybe
	})
}

func (l *Loaded) matchProfiles() error {
	matches := l.matches()
	byFit := map[tool.Fit][]string{}
	for _, name := range slices.Sorted(maps.Keys(matches)) {
		byFit[matches[name].fit] = append(byFit[matches[name].fit], name)
	}
	chosen := byFit[tool.Literal]
	if chosen == nil {
		chosen = byFit[tool.Same]
	}
	if len(chosen) > 1 {
		const several = "%s matches the commands of more than one profile: %s"
		err := fmt.Errorf(several, text.Command(l.sources.Command), strings.Join(chosen, ", "))
		return hint.With(err, "choose one: --profile %s", chosen[0])
	}
	l.profile = strings.Join(chosen, "")
	l.alsoProfiles = mayFit(matches)
	for _, name := range slices.Concat(byFit[tool.Maybe], byFit[tool.Near]) {
		if m := matches[name]; l.profile == "" && m.obeyed && (m.fit == tool.Near || l.widensIn(name)) {
			l.NearMisses = append(l.NearMisses, l.nearMiss(name, m))
		}
	}
	return nil
}

// widensIn reports whether a profile holds more than restrictions.
func (l *Loaded) widensIn(profile string) bool {
	t := described()
	return slices.ContainsFunc(l.Files, func(f *File) bool {
		return slices.ContainsFunc(f.items, func(it item) bool {
			return it.origin.Profile == profile && !t.mayTighten(it)
		})
	})
}

func (l *Loaded) nearMiss(profile string, m match) hint.Notice {
	gets := "only its restrictions"
	if m.fit == tool.Near {
		gets = "none of it"
	}
	name := strings.TrimSpace(l.command.Program + " " + l.command.Verb)
	return hint.Notice{
		Text: fmt.Sprintf("the profile %s is for %q, so this %s command gets %s", profile, m.rule, name, gets),
		Hint: "add the command to the profile's commands, or put ASB_PROFILE=" + profile + " before it",
	}
}

// inForce returns the items that are in no profile, and after them those of the chosen one.
func (l *Loaded) inForce(items []item) []item {
	var base, chosen []item
	for _, it := range items {
		switch {
		case it.key == keyCommands:
		case it.origin.Profile == "":
			base = append(base, it)
		case it.origin.Profile == l.profile:
			chosen = append(chosen, it)
		}
	}
	return append(base, chosen...)
}

// Setting returns the value as a question names it, with its profile.
func (v Value) Setting() string {
	if v.Origin.Profile != "" {
		return keyProfiles + "." + v.Origin.Profile + "." + v.Key + ": " + v.Text
	}
	return v.Key + ": " + v.Text
}
