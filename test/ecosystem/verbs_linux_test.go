package ecosystem

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"asb/internal/tool"
	"asb/test/harness"
)

// A commandList asks a real manager for its commands.
type commandList struct {
	name, program   string
	tools, programs string // as for a manager
	quick           bool
	script          string // prints a line for each command: its name, a colon, and its other spellings
	installs        string // the names of those that install, separated by commas
}

const (
	// npm's own deref says what each start of a name, and each name in camel case, stands for.
	npmCommands = `node -e '
		const {commands, aliases, deref} = require(process.argv[1] + "/lib/utils/cmd-list")
		for (const name of [...commands, ...Object.keys(aliases)])
			for (const spelt of [name, name.replace(/-(.)/g, (_, c) => c.toUpperCase())])
				for (let n = 1; n <= spelt.length; n++)
					if (deref(spelt.slice(0, n))) console.log(deref(spelt.slice(0, n)) + ":", spelt.slice(0, n))
		' "$(dirname "$(realpath "$(command -v npm)")")/.."`
	npmInstalls = "install, ci, install-test, install-ci-test, update, rebuild, uninstall, dedupe, prune"

	pnpmCommands = `cd "$(dirname "$(realpath "$(command -v pnpm)")")"/../dist &&
		grep -hoE 'commandNames[0-9]* = \[[^]]*\]' pnpm.?js |
		sed -E 's/.*\[//; s/[]",]//g; s/( |$)/: /'`
	pnpmInstalls = `install, add, ci, install-test, update, remove, rebuild, rb, fetch, dedupe, prune, unlink, import,
		approve-builds, approve, patch-commit, patch-remove, self-update`

	// clapCommands reads the help of a program that is written with clap.
	clapCommands = ` --help | sed -n '/^Commands:/,/^$/p' |
		sed -nE 's/^  ([a-z-]+) .*\[alias(es)?: (.*)\]$/\1: \3/p; t; s/^  ([a-z-]+) .*/\1:/p' | tr -d ,`

	// rubyStarts tries each start of the names with the block that follows.
	rubyStarts = `names.flat_map { |name| (1..name.size).map { |n| name[0, n] } }.grep(/^[a-z]/).each `
)

func commandLists() []commandList {
	return []commandList{
		{name: "npm", programs: "node npm", quick: true, script: npmCommands, installs: npmInstalls},
		{name: "npm of node24", program: "npm", tools: "node24", script: npmCommands, installs: npmInstalls},
		{name: "pnpm10", program: "pnpm", tools: "pnpm10", quick: true, script: pnpmCommands, installs: pnpmInstalls},
		{name: "pnpm11", program: "pnpm", tools: "pnpm11", script: pnpmCommands, installs: pnpmInstalls},
		{name: "pnpm12", program: "pnpm", tools: "pnpm12", script: "pnpm" + clapCommands, installs: pnpmInstalls},
		{
			name: "yarn1", program: "yarn", tools: "yarn1", programs: "node",
			script:   `yarn help | sed -nE 's,^    - ([a-z-]+)( /)?,\1:,p'`,
			installs: "install, add, remove, upgrade, upgrade-interactive, unplug",
		},
		{
			name: "yarn4", program: "yarn", tools: "yarn4", programs: "node",
			script:   `yarn --clipanion=definitions | sed -nE 's/.*"path": "yarn (.*)",/\1:/p'`,
			installs: "install, add, remove, up, upgrade-interactive, rebuild, dedupe, unplug, workspaces focus",
		},
		{
			name: "bun", tools: "bun",
			script: `bun --help | sed -n '/^Commands:/,/^Flags:/p' |
				sed -nE 's/^  ([a-z]+) .*\(bun ([a-z]+)\)$/\1: \2/p; t; s/^  ([a-z]+) .*/\1:/p'`,
			installs: "install, add, remove, update, dedupe, prune",
		},
		{
			name: "uv", tools: "uv",
			script: `uv` + clapCommands + `; for sub in pip tool python; do uv $sub` + clapCommands +
				` | sed "s/^/$sub /"; done`,
			installs: `sync, add, remove, lock, pip install, pip compile, pip sync, pip uninstall, tool install,
				tool upgrade, tool uninstall, python install, python upgrade, python uninstall`,
		},
		{
			name: "pip", programs: "python3", quick: true,
			script:   `python3 -c 'from pip._internal.commands import commands_dict as c; print(*c, "", sep=":\n")'`,
			installs: "install, download, wheel, lock, uninstall",
		},
		{
			name: "cargo", tools: "rust",
			script:   `cargo --list | sed -nE 's/^    ([a-z]+) +alias: (.*)/\2: \1/p; t; s/^    ([a-z-]+).*/\1:/p'`,
			installs: "add, remove, update, generate-lockfile, fetch, install, uninstall",
		},
		{
			name: "bundle", programs: "ruby bundle",
			script: `ruby -rbundler -rbundler/cli -e 'cli = Bundler::CLI; names = cli.all_commands.keys + cli.map.keys
				` + rubyStarts + `{ |word| puts "#{cli.send(:normalize_command_name, word)}: #{word}" rescue nil }'`,
			installs: "install, add, update, lock, cache, remove, pristine",
		},
		{
			name: "gem", programs: "ruby",
			script: `ruby -rrubygems/command_manager -e 'all = Gem::CommandManager.instance
				names = all.command_names + Gem::CommandManager::ALIAS_COMMANDS.keys
				` + rubyStarts + `{ |word| puts "#{all.find_command(word).command}: #{word}" rescue nil }'`,
			installs: "install, update, uninstall, pristine",
		},
		{
			name: "micromamba", tools: "micromamba",
			script: `micromamba --help | sed -n '/^SUBCOMMANDS/I,$p' |
				sed -nE 's/^  ([a-z-]+)(, ([a-z]+))? .*/\1: \3/p'`,
			installs: "install, create, update, remove",
		},
	}
}

func TestEverySpellingOfACommandIsRecognised(t *testing.T) {
	for _, list := range commandLists() {
		if list.quick || everything() {
			t.Run(list.name, list.test)
		}
	}
}

func (l commandList) test(t *testing.T) {
	w := worldWith(t, l.programs, l.tools)
	recognise := func(verb string) tool.Command {
		return tool.Recognise(strings.Fields(cmp.Or(l.program, l.name)+" "+verb+" x"), nil)
	}
	installs := strings.Split(strings.Join(strings.Fields(l.installs), " "), ", ")
	spellings, found := 0, 0
	for line := range strings.Lines(w.Host(l.script).OK().Stdout) {
		name, others, _ := strings.Cut(line, ":")
		want := recognise(name)
		if want.Installs() != slices.Contains(installs, name) {
			t.Errorf("%s is %+v", name, want)
		}
		if want.Installs() {
			found++
		}
		for other := range strings.FieldsSeq(others) {
			if got := recognise(other); got.Kind != want.Kind || got.Global != want.Global || got.Login != want.Login {
				t.Errorf("%s is short for %s, and is %+v", other, name, got)
			}
			spellings++
		}
		spellings++
	}
	t.Logf("%d spellings", spellings)
	if found < 3 {
		t.Errorf("only %d installs are in the list, so it was not read", found)
	}
}

// worldWith returns an account that has those of the system's programs, and those tools of mk/ecosystem.mk.
func worldWith(t *testing.T, programs, tools string) *harness.World {
	harness.Need(t, strings.Fields(programs)...)
	w := harness.New(t)
	addTools(w, tools)
	return w
}
