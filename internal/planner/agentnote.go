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
	"- In reach are the project, the system's tools (read-only), and the paths and hosts that the user allowed. `asb status` describes the sandbox.\n" +
	"- The home and /tmp are private: they are not the user's. `.env` files and other secrets read as empty, and API keys are stand-ins. Do not recreate or repair them.\n" +
	"- The user's localhost is not yours, and the user can reach a server of yours only on a published port.\n" +
	"- When a host, path, variable or command is refused or missing, run `asb why X` with its name.\n" +
	"- If you need it, ask with `asb allow HOST` or `asb grant` (`--ro PATH`, `--rw PATH`, `--host-port N`, `--publish N`). " +
	"The user decides. If nobody can be asked, tell the user the command that asb prints.\n" +
	"- Do not work around a refusal.\n"

// tellAgent gives the agent the note: in the copy of its instructions where asb keeps one, and
// otherwise by an argument or a variable. No file of the user's or the project's changes.
func (b *builder) tellAgent() {
	a := b.facts.Agent
	if !b.settings.Agent.Note || a.Note.Files+a.Note.Env == "" && a.Note.Args == nil {
		return
	}
	files := strings.Fields(a.Note.Files)
	if len(files) > 0 {
		at := slices.IndexFunc(files, func(file string) bool { return a.Texts[file] != "" })
		file := files[(at+len(files))%len(files)]
		_, private := b.private(b.inHome(file))
		if private &&
			(!b.Home.Named || a.Note.Env == "" && a.Note.Args == nil) { // a named home may have instructions of its own
			b.Home.Carried = slices.DeleteFunc(b.Home.Carried, func(c plan.Carried) bool { return c.Path == file })
			content := strings.TrimLeft(a.Texts[file]+"\n\n"+note, "\n")
			b.Home.Carried = append(
				b.Home.Carried,
				plan.Carried{
					Path:    file,
					Content: content,
					Added:   true,
					Reason:  "your instructions for " + a.Name + ", and asb's note",
				},
			)
			return
		}
	}
	subcommand := a.At >= 0 && a.At+1 < len(b.req.Command) &&
		slices.Contains(strings.Fields(a.Note.Unless), b.req.Command[a.At+1])
	if !subcommand && !b.passNote() {
		b.notice(
			a.Name+" is not told of the sandbox, since asb can neither add to its instructions nor pass the note",
			"start it by its own name, or set agent.note: false",
		)
	}
}

// passNote never overrides an argument or a variable of the user's.
func (b *builder) passNote() bool {
	a := b.facts.Agent
	file, script := filepath.Join(
		plan.Inside,
		"note",
		cmp.Or(a.Note.Name, "AGENTS.md"),
	), filepath.Join(
		plan.Inside,
		"load-note.js",
	)
	seen := func(path string) string {
		if b.Platform == plan.Darwin {
			return plan.OnDarwin(b.req.Scratch, path)
		}
		return path
	}
	whole := strings.TrimLeft(b.replacedText()+"\n\n"+note, "\n")
	fill := strings.NewReplacer(
		"{text}",
		whole,
		"{quoted}",
		strconv.Quote(whole),
		"{file}",
		seen(file),
		"{dir}",
		seen(filepath.Dir(file)),
		"{script}",
		seen(script),
	)
	b.Files = append(
		b.Files,
		plan.File{Path: file, Content: note, Mode: 0o444, Reason: "tells " + a.Name + " of the sandbox"},
	)
	if a.Note.Script != "" {
		b.Files = append(
			b.Files,
			plan.File{Path: script, Content: fill.Replace(a.Note.Script), Mode: 0o444, Reason: "loads the note"},
		)
	}
	name, value, _ := strings.Cut(a.Note.Env, "=")
	if name != "" && b.agentValue(name) == "" {
		b.pass(name, fill.Replace(value), "tells "+a.Name+" of the sandbox")
		return true
	}
	var args []string
	for _, arg := range a.Note.Args {
		args = append(args, fill.Replace(arg))
	}
	given := func(arg string) bool { return a.Note.Replaces != "" && strings.HasPrefix(arg, a.Note.Replaces) }
	return !a.ProjectReplaces && !slices.ContainsFunc(b.req.Command, given) && b.insertArgs(args)
}

// replacedText returns the user's value of the setting that the note overrides. A profile that the command names wins.
func (b *builder) replacedText() string {
	a := b.facts.Agent
	value := a.Documents[a.Sandbox.File].Text(a.Note.Replaces)
	for _, arg := range b.req.Command {
		profile := filepath.Join(a.Dirs[0], strings.TrimPrefix(arg, "--profile=")+".config.toml")
		value = cmp.Or(a.Documents[profile].Text(a.Note.Replaces), value)
	}
	return value
}

// hintScript says how to start an agent, and then starts it. It moves its own directory to the end of PATH, so
// that nothing which looks for the agent again comes back to it.
const hintScript = `#!/bin/sh
printf 'asb: %s has none of your settings, keys or login here\nasb: hint: on the host, run: asb %s; or before a shell or a script: asb --agent %s\n' NAME NAME NAME >&2
rest= && set -f && IFS=:
for dir in $PATH; do [ "$dir" = "${0%/*}" ] || rest=$rest$dir:; done
PATH=${rest%:} && command -v NAME > /dev/null && PATH=$rest${0%/*}
exec NAME "$@"
`

// hintAtAgents covers each installed agent that this sandbox is not made for.
func (b *builder) hintAtAgents() {
	for _, name := range b.facts.OtherAgents {
		script := strings.ReplaceAll(hintScript, "NAME", text.Quote(name))
		b.Files = append(
			b.Files,
			plan.File{
				Path:    filepath.Join(plan.Bin, name),
				Content: script,
				Mode:    0o755,
				Reason:  "says how to give " + name + " its settings",
			},
		)
	}
}
