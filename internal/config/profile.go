package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"asb/internal/hint"
	"asb/internal/rule"
	"asb/internal/text"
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

// chooseProfile returns the profile that was asked for, or else the one whose commands match.
func (l *Loaded) chooseProfile(asked string) (string, error) {
	var known []string
	rules := map[string][]string{}
	for _, file := range l.Files {
		for _, f := range []*File{file.before, file} {
			if f == nil {
				continue
			}
			known = append(known, f.profiles...)
			for _, it := range f.items {
				if it.key == keyCommands && (!f.Exposed || f.Approved) {
					rules[it.origin.Profile] = append(rules[it.origin.Profile], it.text)
				}
			}
		}
	}
	switch {
	case asked == NoProfile:
		return "", nil
	case asked == "":
		return matchingProfile(rules, l.sources.Command)
	case slices.Contains(known, asked) || l.sources.running:
		return asked, nil
	case len(known) == 0:
		return "", hint.With(
			fmt.Errorf("unknown profile %q", asked),
			"no config defines one; `asb init --dry-run` shows how",
		)
	}
	return "", suggest(fmt.Errorf("unknown profile %q", asked), asked, known)
}

func matchingProfile(rules map[string][]string, argv []string) (string, error) {
	var matching []string
	for _, name := range slices.Sorted(maps.Keys(rules)) {
		policy, err := rule.NewCommandPolicy(rules[name], nil) // applying the file reports a broken rule
		if err == nil && len(argv) > 0 && policy.Admit(argv) == nil {
			matching = append(matching, name)
		}
	}
	if len(matching) > 1 {
		return "", hint.With(
			fmt.Errorf(
				"%s matches the commands of more than one profile: %s",
				text.Command(argv),
				strings.Join(matching, ", "),
			),
			"choose one: --profile %s",
			matching[0],
		)
	}
	return strings.Join(matching, ""), nil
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
