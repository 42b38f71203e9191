package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"asb/internal/plan"
	"asb/internal/text"
)

// ShowPlan is --dry-run.
func (l *launcher) ShowPlan(p plan.Plan) error {
	if l.json {
		return printJSON(l.con, p)
	}
	if p.Platform == plan.Darwin {
		return printProfile(l.con, p)
	}
	t := newTable(l.con.out)
	t.row("sandbox", p.Name)
	t.row("command", text.Command(p.Command))
	t.row("directory", p.Dir)
	t.row("user", fmt.Sprintf("%s (%d:%d)", p.User.Name, p.User.UID, p.User.GID))
	t.row("root", cmp.Or(p.Root.Source, "empty and read-only"))
	if p.Project.Transaction {
		t.row("install", "a transaction: only what an install is for reaches the project")
	}
	t.heading("Mounts")
	for _, m := range p.Mounts {
		t.row("  "+access(m), m.Path, m.Reason)
	}
	t.heading("Guards")
	for _, g := range p.Guards {
		t.row("  "+string(g.Kind), g.Path, g.Reason)
	}
	t.heading("Generated")
	for _, f := range p.Files {
		t.row("  "+f.Path, f.Reason)
	}
	if len(p.Agent.Unknown) > 0 {
		t.heading("Left out, as asb does not know these files of " + p.Agent.Name + "'s")
	}
	for _, path := range p.Agent.Unknown {
		t.row("  " + path)
	}
	t.heading("Network")
	networkRows(t, p.Network)
	t.heading("Environment")
	names := make([]string, len(p.Env))
	for i, pair := range p.Env {
		names[i], _, _ = strings.Cut(pair, "=")
	}
	t.row("  " + strings.Join(names, " "))
	policyRows(t, p)
	for _, n := range p.Notices {
		l.con.notice(n)
	}
	return t.Flush()
}

func access(m plan.Mount) string {
	word := "ro"
	switch {
	case m.Kind != plan.Bind:
		word = string(m.Kind)
	case m.Socket:
		word = "socket"
	case m.Writable:
		word = "rw"
	}
	if m.NoExec {
		word += ",noexec"
	}
	return word
}

func policyRows(t table, p plan.Plan) {
	t.heading("Limits")
	for _, limit := range []struct {
		name  string
		value float64
	}{
		{"cpus", p.Limits.CPUs.Value},
		{"memory (MiB)", float64(p.Limits.Memory.Value >> 20)},
		{"pids", float64(p.Limits.Pids.Value)},
	} {
		if limit.value > 0 {
			t.row("  "+limit.name, fmt.Sprint(limit.value))
		}
	}
	if p.Limits.Timeout > 0 {
		t.row("  timeout", p.Limits.Timeout.String())
	}
	for _, command := range p.Commands.Allowed {
		t.row("  allowed command", command)
	}
	for _, command := range p.Commands.Blocked {
		t.row("  blocked command", command)
	}
}

// A table aligns columns. Flush prints it.
type table struct {
	*tabwriter.Writer
	to stream
}

func newTable(to stream) table { return table{tabwriter.NewWriter(to, 0, 0, 2, ' ', 0), to} }

func (t table) heading(title string) { fmt.Fprintf(t, "\n%s\n", t.to.paint(bold, title)) }

func (t table) row(cells ...string) {
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(text.Safe(cell), "\t", " ")
	}
	fmt.Fprintln(t, strings.Join(cells, "\t"))
}

func networkRows(t table, n plan.Network) {
	if !n.Enabled {
		t.row("  none")
		return
	}
	t.row("  mode", string(n.Mode))
	t.row("  default", string(n.Policy.Default))
	t.row("  uploads", string(n.Policy.Uploads), n.UploadsReason)
	for _, repo := range slices.Concat(n.Policy.Remotes, n.Policy.PushTo) {
		t.row("  push to", string(repo))
	}
	for _, r := range n.Policy.Deny {
		t.row("  deny", r.Host.String(), r.Origin)
	}
	for _, r := range n.Policy.Allow {
		t.row("  allow", r.Host.String()+r.Path, r.Origin)
	}
	for _, name := range slices.Sorted(maps.Keys(n.Policy.Hosts)) {
		t.row("  host", name, n.Policy.Hosts[name].String())
	}
	for _, s := range n.Secrets {
		t.row("  secret", cmp.Or(s.Env, "a registry token"), fmt.Sprint("sent to ", s.Hosts)+secretScope(s))
	}
	for _, r := range n.HTTP {
		t.row("  http", r.Host.String(), strings.Join(slices.Concat(r.Methods, r.Paths), " "))
	}
	if n.Upstream != nil {
		t.row("  proxy", n.Upstream.URL, n.Upstream.Origin)
	}
	if len(n.Publish) > 0 {
		t.row("  publish", portList(n.Publish))
	}
	if n.PublishAuto {
		t.row("  publish", "auto")
	}
	for _, ports := range plan.Ranges(n.HostPorts) {
		t.row("  host port", ports.String())
	}
}
