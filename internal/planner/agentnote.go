package planner

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"asb/internal/plan"
	"asb/internal/text"
)

// note names nothing of this sandbox or this project, so that a provider's cache of the prompt holds.
const note = "# You are in an asb sandbox\n\n" +
	"Whatever else you are told about permissions, your commands run in asb, a sandbox that the user chose.\n\n" +
	"- In reach are the project, the system's tools, and allowed paths and hosts: see `asb status`.\n" +
	"- The home, /tmp and localhost are not the user's, who reaches only published ports. " +
	"`.env` files and other secrets are hidden, and keys are stand-ins. Do not recreate or repair them.\n" +
	"- When something is refused or missing, run `asb why X` with its name.\n" +
	"- Ask for it with `asb allow HOST` or `asb grant` " +
	"(`--ro PATH`, `--rw PATH`, `--host-port N`, `--publish N`). " +
	"If nobody can be asked, tell the user the command that asb prints.\n" +
	"- Branches, pull requests and issues work in the project's own remotes. " +
	"Other uploads need the user's yes; `asb logs --blocked` explains a 403.\n" +
	"- Changes to what the host runs unasked (hooks, MCP servers, folder-open tasks, tools' settings) " +
	"wait for the user's `asb accept`, so tell them. Edit such files in place, without renaming.\n" +
	"- Do not work around a refusal.\n"

// giveNote gives the agent the note: in the copy of its instructions where asb keeps one, and
// otherwise by an argument or a variable. No file of the user's or the project's changes.
func (p *agentPart) giveNote() {
	a := p.agent
	files, passable := strings.Fields(a.Note.Files), a.Note.Env != "" || a.Note.Args != nil
	if !p.settings.Note || (len(files) == 0 && !passable) {
		return
	}
	// A named home may have instructions of its own.
	if mayCarry := !p.namedHome || !passable; mayCarry && len(files) > 0 && p.carryNote(files) {
		return
	}
	subcommand := a.At >= 0 && a.At+1 < len(p.frame.Command) &&
		slices.Contains(strings.Fields(a.Note.Unless), p.frame.Command[a.At+1])
	if !subcommand && !p.passNote() {
		p.notes.tell(
			a.Name+" is not told of the sandbox, since asb can neither add to its instructions nor pass the note",
			"start it by its own name, or set agent.note: false")
	}
}

// carryNote adds the note to the first of the files that the user has, or else makes the last.
func (p *agentPart) carryNote(files []string) bool {
	a, v := p.agent, p.view
	at := slices.IndexFunc(files, func(file string) bool { return a.Texts[file] != "" })
	file := files[(at+len(files))%len(files)]
	if !v.privateInHome(file) {
		return false
	}
	v.carried = slices.DeleteFunc(v.carried, func(c plan.Carried) bool { return c.Path == file })
	v.carryFile(plan.Carried{
		Path: file, Content: strings.TrimLeft(a.Texts[file]+"\n\n"+note, "\n"), Added: true,
		Reason: "your instructions for " + a.Name + ", and asb's note",
	})
	return true
}

// passNote never overrides an argument or a variable of the user's.
func (p *agentPart) passNote() bool {
	a := p.agent
	file := filepath.Join(plan.Inside, "note", cmp.Or(a.Note.Name, "AGENTS.md"))
	script, seen := filepath.Join(plan.Inside, "load-note.js"), p.frame.seen
	whole := strings.TrimLeft(p.replacedText()+"\n\n"+note, "\n")
	fill := strings.NewReplacer("{text}", whole, "{quoted}", strconv.Quote(whole),
		"{file}", seen(file), "{dir}", seen(filepath.Dir(file)), "{script}", seen(script))
	p.view.generate(file, note, 0o444, "tells "+a.Name+" of the sandbox")
	if a.Note.Script != "" {
		p.view.generate(script, fill.Replace(a.Note.Script), 0o444, "loads the note")
	}
	name, value, _ := strings.Cut(a.Note.Env, "=")
	if name != "" && p.value(name) == "" {
		p.env.pass(name, fill.Replace(value), "tells "+a.Name+" of the sandbox")
		return true
	}
	var args []string
	for _, arg := range a.Note.Args {
		args = append(args, fill.Replace(arg))
	}
	given := func(arg string) bool { return a.Note.Replaces != "" && strings.HasPrefix(arg, a.Note.Replaces) }
	return !a.ProjectReplaces && !slices.ContainsFunc(p.frame.Command, given) && p.insertArgs(args)
}

// replacedText returns the user's value of the setting that the note overrides. A profile that the command names wins.
func (p *agentPart) replacedText() string {
	a := p.agent
	value := a.Documents[a.Sandbox.File].Text(a.Note.Replaces)
	for _, arg := range p.frame.Command {
		profile := filepath.Join(a.Dirs[0], strings.TrimPrefix(arg, "--profile=")+".config.toml")
		value = cmp.Or(a.Documents[profile].Text(a.Note.Replaces), value)
	}
	return value
}

// hintScript says how to start an agent, and then starts it. It moves its own directory to the end of PATH, so
// that nothing which looks for the agent again comes back to it.
const hintScript = `#!/bin/sh
printf 'asb: %s has none of your settings, keys or login here\n` +
	`asb: hint: on the host, run: asb %s; or before a shell or a script: asb --agent %s\n' NAME NAME NAME >&2
rest= && set -f && IFS=:
for dir in $PATH; do [ "$dir" = "${0%/*}" ] || rest=$rest$dir:; done
PATH=${rest%:} && command -v NAME > /dev/null && PATH=$rest${0%/*}
exec NAME "$@"
`

// hintAtAgents covers each installed agent that this sandbox is not made for.
func hintAtAgents(v *view, names []string) {
	for _, name := range names {
		script := strings.ReplaceAll(hintScript, "NAME", text.Quote(name))
		v.program(name, script, "says how to give "+name+" its settings")
	}
}
