package config

import (
	"slices"
	"strings"
	"testing"
)

func settingsOf(l *Loaded) (lines []string) {
	for _, v := range l.Values() {
		lines = append(lines, v.Key+": "+v.Text)
	}
	return lines
}

func TestTighteningPart(t *testing.T) {
	for _, c := range []struct{ user, project, command, has, lacks string }{
		{"network: {default_policy: allow}", "network: {default_policy: ask}", "", "network.default_policy: ask", ""},
		{"", "network: {default_policy: ask}", "", "network.default_policy: deny", ""},
		{"", "network: {presets: [packages, models]}", "", "network.presets: packages", "git-hosts models"},
		{"", "network: {uploads: ask}", "git push", "network.uploads: ask", ""},
		{"", "network: {uploads: ask}", "npm ci", "network.uploads: auto", ""},
		{"", "filesystem: {home: tmp}", "", "filesystem.home: tmp", ""},
		{"", "filesystem: {shares: [{path: .github}, {path: /etc/ssl}]}", "", ".github (ro)", "/etc/ssl"},
		{"", "shell: {allowed_commands: [a, b]}", "", "shell.allowed_commands: b", ""},
		{"shell: {allowed_commands: [a]}", "shell: {allowed_commands: [extra]}", "", "allowed_commands: a", "extra"},
		{"network: {http: [{host: a.test, methods: [GET]}]}", "network: {http: [{host: a.test, methods: [PUT]}]}",
			"", "GET", "PUT"},
		{"", "profiles: {p: {commands: [npm install], filesystem: {deny_read: [src], allow_read: [shown]}}}",
			"npm ci", "filesystem.deny_read: src", "shown"},
		{"", "profiles: {p: {commands: [npm install], filesystem: {deny_read: [hidden]}}}", "npm test", "", "hidden"},
		{"profiles: {p: {commands: [npm run dev], resources: {pids: 9999}, filesystem: {cwd: ro}}}", "",
			"npm run dev -w other", "filesystem.cwd: ro", "9999"},
		{"profiles: {p: {filesystem: {allow_read: [shown]}}}", "profiles: {p: {commands: [make]}}",
			"make", "", "shown"},
	} {
		w := newWorld(t)
		w.write(w.user, c.user)
		w.write(w.project, c.project)
		w.Command = strings.Fields(c.command)
		l := w.load()
		all := strings.Join(settingsOf(l), "\n")
		unwanted := slices.ContainsFunc(strings.Fields(c.lacks), func(s string) bool {
			return strings.Contains(all, s)
		})
		if !strings.Contains(all, c.has) || unwanted || l.Inseparable != nil {
			t.Errorf("%+v: %v\n%s", c, l.Inseparable, all)
		}
	}
}

func TestRestrictionThatAlsoWidens(t *testing.T) {
	for project, user := range map[string]string{
		"network: {uploads: own}":                     "",
		"secrets: [{env: TOKEN, hosts: [a.test]}]":    "env: {allow: [TOKEN]}",
		"network: {http: [{host: '*.a.test'}]}":       "network: {http: [{host: b.a.test, methods: [GET]}]}",
		"filesystem: {shares: [{path: /srv/a/.env}]}": "filesystem: {allow_write: [/srv/a]}",
	} {
		w := newWorld(t)
		w.write(w.user, user)
		w.write(w.project, project)
		if w.load().Inseparable == nil {
			t.Errorf("%s: left out in silence", project)
		}
		if w.approve(); w.load().Inseparable != nil {
			t.Errorf("%s: refused after approval", project)
		}
	}
}

func TestNearMissIsNamed(t *testing.T) {
	w := newWorld(t)
	w.write(w.user, "profiles: {dev: {commands: [npm run dev], filesystem: {allow_read: [.env]}}}")
	for command, misses := range map[string]int{
		"npm run dev -- -x": 0, "npm run build": 0, "npm run dev:api": 1, "pnpm dev": 1, "npm run dev -w a": 1,
	} {
		w.Command = strings.Fields(command)
		equal(t, len(w.load().NearMisses), misses)
	}
}
