package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"asb/internal/hint"
	"asb/internal/rule"
)

// textual makes a kind of a function that needs only the text.
func textual[T any](f form, parse func(string) (T, error), show func(T) string) kind[T] {
	return kind[T]{f, func(it item) (T, error) { return parse(strings.TrimSpace(it.text)) }, show}
}

func checked(noun string, check func(string) (string, error)) kind[string] {
	return textual(form{noun: noun}, check, nil)
}

func anyText() kind[string] {
	return kind[string]{form: form{noun: "string", types: []string{"string", "number", "boolean"}},
		parse: func(it item) (string, error) { return it.text, nil }}
}

func boolean() kind[bool] {
	return textual(form{noun: "boolean", types: []string{"boolean"}}, func(s string) (bool, error) {
		switch strings.ToLower(s) {
		case "true", "yes", "on", "1":
			return true, nil
		case "false", "no", "off", "0":
			return false, nil
		}
		return false, hint.With(fmt.Errorf("%q is not a boolean", s), "write true or false")
	}, nil)
}

func choice[T ~string](options ...T) kind[T] {
	words := make([]string, len(options))
	for i, option := range options {
		words[i] = string(option)
	}
	return textual(form{noun: "word", enum: words}, func(s string) (T, error) {
		if i := slices.Index(words, strings.ToLower(s)); i >= 0 {
			return options[i], nil
		}
		return "", suggest(fmt.Errorf("unknown value %q", s), s, words)
	}, nil)
}

// either is a boolean that is written as one of two words.
func either(no, yes string) kind[bool] {
	words := choice(no, yes)
	return kind[bool]{words.form, func(it item) (bool, error) {
		word, err := words.parse(it)
		return word == yes, err
	}, func(value bool) string { return map[bool]string{false: no, true: yes}[value] }}
}

// unsetOr is k for a key that has no default.
func unsetOr[T any](k kind[T]) kind[*T] {
	return kind[*T]{k.form, func(it item) (*T, error) {
		value, err := k.parse(it)
		return &value, err
	}, func(value *T) string { return fmt.Sprint(*value) }}
}

func numericID() kind[*int] {
	return textual(form{noun: "number"}, func(s string) (*int, error) {
		id, err := strconv.ParseUint(s, 10, 31)
		if err != nil {
			return nil, fmt.Errorf("%q is not a number from 0 to 2147483647", s)
		}
		return new(int(id)), nil
	}, func(id *int) string { return strconv.Itoa(*id) })
}

func nonEmpty(s string) (string, error) {
	if s == "" {
		return "", errors.New("the value is empty")
	}
	return s, nil
}

func commandRule(s string) (string, error) {
	_, err := rule.ParseCommand(s)
	return s, err
}

// isWord reports whether s is made of ASCII letters, digits and the extra characters.
func isWord(s, extra string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool {
		return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789", r) &&
			!strings.ContainsRune(extra, r)
	})
}

// variableName leaves what follows = out of its errors: it may be a secret.
func variableName(s string) (string, error) {
	if name, _, ok := strings.Cut(s, "="); ok {
		return "", hint.With(fmt.Errorf("%q has a value, and only a name belongs here", name+"=…"),
			"values go in env.set")
	}
	if !isWord(s, "_.-") {
		return "", hint.With(fmt.Errorf("%q is not a variable's name", s), "a name has letters, digits and _, and no $")
	}
	return s, nil
}

func variablePattern(s string) (string, error) {
	if isWord(s, "_.-*") {
		return s, nil
	}
	return variableName(s)
}

// SandboxName checks the name of a sandbox, which also names its host and its directory.
func SandboxName(s string) (string, error) {
	if !isWord(s, "_.-") || !isWord(s[:1], "") || len(s) > 63 {
		return "", hint.With(fmt.Errorf("%q cannot name a sandbox", s),
			"use up to 63 letters, digits, _, . and -, starting with a letter or digit")
	}
	return s, nil
}

func userName(s string) (string, error) {
	if !isWord(s, "_.-") || !isWord(s[:1], "_") || len(s) > 32 {
		return "", hint.With(fmt.Errorf("%q cannot name a user", s), "use up to 32 letters, digits, _, . and -")
	}
	return s, nil
}

func secret() kind[Secret] {
	return kind[Secret]{
		form{
			fields: []field{
				{name: "env", required: true},
				{name: "hosts", list: true, required: true},
				{name: "command", list: true},
				optionalField(),
			},
		},
		func(it item) (Secret, error) {
			name, err := variableName(it.field("env").text)
			if err != nil {
				return Secret{}, err
			}
			hosts, err := each(it.fields["hosts"], rule.ParseHost)
			optional, optionalErr := it.optional()
			return Secret{name, hosts, it.fields["command"], optional}, cmp.Or(err, optionalErr)
		},
		func(s Secret) string { return fmt.Sprintf("%s for %v", s.Env, s.Hosts) },
	}
}

func each[T any](texts []string, parse func(string) (T, error)) (values []T, err error) {
	for _, s := range texts {
		value, err := parse(s)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}
