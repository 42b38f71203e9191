package darwin

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"asb/guardian/policy"
	"asb/internal/hint"
	"asb/internal/plan"
)

// A protection is on by default. It holds if a Plan for macOS enforces it, or says that it cannot.
type protection struct {
	name, command string
	files         map[string]string // relative to the project
	holds         func(m onMac) bool
}

type onMac struct {
	plan.Plan
	evaluator
	project string
}

func (m onMac) says(text string) bool {
	return slices.ContainsFunc(m.Notices, func(n hint.Notice) bool { return strings.Contains(n.Text, text) })
}

func (m onMac) has(variable string) bool { _, set := m.Getenv(variable); return set }

const token = "npm_0123456789abcdefghijABCDEFGHIJ012345"

func protections() []protection {
	return []protection{
		{"an install can only download", "npm install", nil,
			func(m onMac) bool { return m.Network.Policy.Uploads == policy.UploadsDeny }},
		{"another command asks before it uploads", "make", nil,
			func(m onMac) bool { return m.Network.Policy.Uploads == policy.UploadsAsk }},
		{"an install has a home of its own", "npm install", nil,
			func(m onMac) bool { return m.Home.Apart.Common != "" && !m.reads(m.Home.Apart.Common+"/.npmrc") }},
		{"young releases are held back", "npm install left-pad", nil,
			func(m onMac) bool { return m.says("holds back releases") }},
		{"a credential's variable is withheld", "make", nil,
			func(m onMac) bool { return !m.has("DB_PASSWORD") && m.has("DB_FILE") }},
		{"an install gets only listed variables", "npm install", nil,
			func(m onMac) bool { return !m.has("DB_FILE") }},
		{"an agent's login is brokered", "claude", nil, func(m onMac) bool {
			inReach := func(l plan.Login) bool { return !l.Brokered || m.reads(l.Source) }
			return len(m.Home.Logins) > 0 && !slices.ContainsFunc(m.Home.Logins, inReach)
		}},
		{"an ordinary command cannot set the clipboard", "make", nil,
			func(m onMac) bool { return !m.Terminal.Clipboard.Admits(m.Use, true) }},
		{"an ignored secret is sealed for an agent", "claude",
			map[string]string{".gitignore": "prod.env\n", "prod.env": "TOKEN=" + token},
			func(m onMac) bool { return !m.reads(m.project+"/prod.env") && m.reads(m.project+"/main.go") }},
		{"a token in git's config is announced", "make",
			map[string]string{".git/config": "[remote \"o\"]\nurl = https://me:" + token + "@example.com/r\n"},
			func(m onMac) bool { return m.says("can read the credentials") }},
		{"a token in the project's settings is announced", "make",
			map[string]string{".npmrc": "//example.com/:_authToken=" + token},
			func(m onMac) bool { return m.says("can read the tokens") }},
		{"a hook that is out of view is announced", "make",
			map[string]string{".git/config": "[core]\nhooksPath = ~/hooks\n", "../../hooks/pre-commit": "#!/bin/sh"},
			func(m onMac) bool { return m.says("do not run inside") }},
		{"a filter that is out of view is announced", "make",
			map[string]string{".git/config": "[filter \"crypt\"]\nclean = ~/private/crypt\n"},
			func(m onMac) bool { return m.says("filter crypt is out of view") }},
		{"what the host runs is watched", "make", nil,
			func(m onMac) bool { return slices.Contains(m.Lent.Roots, m.project) }},
	}
}

func TestEachDefaultIsEnforcedOrAnnounced(t *testing.T) {
	for _, p := range protections() {
		t.Run(p.name, func(t *testing.T) {
			home, _ := account(t)
			t.Setenv("DB_PASSWORD", "swordfish")
			t.Setenv("DB_FILE", "test.db")
			m := onMac{project: filepath.Join(home, project)}
			for name, content := range p.files {
				path := filepath.Join(m.project, name)
				must(t, os.MkdirAll(filepath.Dir(path), 0o700))
				must(t, os.WriteFile(path, []byte(content), 0o700))
			}
			m.Plan = mustBuild(t, plan.Darwin, "", strings.Fields(p.command)...)
			m.evaluator = newEvaluator(t, mustProfile(t, m.Plan))
			if !p.holds(m) {
				t.Errorf("it does not hold; the notices are %v", m.Notices)
			}
		})
	}
}
