package compat

import (
	"encoding/json"
	"slices"
	"strings"

	"asb/test/harness"
)

// listFields names each field that a command prints under --json, by its whole path, in an account
// that gives the optional ones a value.
func listFields(w *harness.World, found names) {
	report := func(command, script string) {
		w.T.Helper()
		result := w.Host(script)
		decoder := json.NewDecoder(strings.NewReader(result.Stdout))
		if !decoder.More() {
			w.T.Errorf("%s printed no JSON: %s", script, result.Stderr)
		}
		for decoder.More() {
			var value json.RawMessage
			harness.Must(w.T, decoder.Decode(&value))
			addFields(found, command+" ", value)
		}
	}
	ask := func(commands ...string) {
		w.T.Helper()
		for _, command := range commands {
			name, rest, _ := strings.Cut(command, " ")
			report(name, "asb "+name+" --json "+rest)
		}
	}
	furnish(w)
	ask("version", "doctor", "config", "trust", "trust --yes", "why blocked.test", "why mine.test", "why .env",
		"why '$TOKEN'", "allow more.test", "deny never.test", "allow-env MINE", "block-path '*.pem'",
		"allow-command -n true", "build --image ~/root", "rebuild --image ~/root",
		"exec -n --agent claude --secret TOKEN@mine.test --publish 8080 --host-port 5432 --ro ~/root --timeout 1h true",
		"exec -n --image ~/root true", "run -n true")
	report("exec", "ASB_NETWORK=proxy HTTPS_PROXY=http://127.0.0.1:3128 NO_PROXY=mine.test asb exec -n --json true")

	w.Write("work", `echo two >>edited; git commit -qam second; git branch side; git commit -q --allow-empty -m third
		echo new >created; echo theirs >both; rm deleted; printf '\0' >binary; echo x >.envrc; echo x >.env.local
		mkdir build; echo x >build/out; git init -q nested; curl -s http://blocked.test/; sleep 0; true`)
	w.Asb("run", "--", "sh", "work").OK()
	w.Write("both", "mine\n")
	ask("diff", "diff --ignored", "apply -n", "apply --yes --skip-conflicts --ignored", "runs", "show", "logs",
		"clean --yes --all --homes")

	w.Asb("start", "--name", "box", "--publish", "8080").OK()
	defer w.Asb("stop", "--name", "box")
	ask("status --name box", "list")
}

func furnish(w *harness.World) {
	w.Env = append(w.Env, "TOKEN=made-up")
	w.Write("~/.gitconfig", "[user]\nname = Tester\nemail = tester@example.com\n")
	w.Write("~/.claude/settings.json", "{}")
	w.Write("~/root/etc/os-release", "ID=tiny\n")
	w.Write("~/.config/asb/config.yaml", `
network:
  allow: [mine.test]
  hosts: {mine.test: 127.0.0.1}
  http: [{host: mine.test, methods: [GET], paths: ['/v1/**']}]
shell: {blocked_commands: [sleep]}
`)
	w.Host(`set -e; git init -q -b main; echo one >edited; echo old >deleted; echo base >both; echo build/ >.gitignore
		git add .; git commit -qm first; echo KEY=1 >.env; mkfifo fifo; echo 'env: {allow: [EDITOR]}' >.asb.yaml`).OK()
}

// addFields adds the path of each field under value.
func addFields(found names, path string, value json.RawMessage) {
	var items []json.RawMessage
	if json.Unmarshal(value, &items) == nil {
		for _, item := range items {
			addFields(found, path+"[]", item)
		}
	}
	var fields map[string]json.RawMessage
	if json.Unmarshal(value, &fields) != nil {
		return
	}
	for name, field := range fields {
		// Whether these are printed depends on the machine. Package source checks that they exist.
		if !slices.Contains([]string{"skipped", "slack", "mechanism", "script", "releaseKey"}, name) ||
			strings.HasPrefix(path, "apply") {
			found.add(path + "." + name)
			addFields(found, path+"."+name, field)
		}
	}
}
