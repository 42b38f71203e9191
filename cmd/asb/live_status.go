package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"asb/internal/plan"
	"asb/internal/sandbox"
	"asb/internal/sandbox/inside"
	"asb/internal/text"
)

func statusCommand(con *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show a sandbox's ports, limits and protections; exit 1 if it is not running",
		Args:  cobra.NoArgs,
	}
	t := addTarget(con, cmd)
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(*cobra.Command, []string) error {
		var status sandbox.Status
		var err error
		if here := inside.Enclosing(); here != "" {
			status, err = ownStatus(here, cmd)
		} else {
			var remote sandbox.Remote
			if remote, err = t.Running(t.name); err != nil {
				return err
			}
			defer t.TellUnread(remote)
			status, err = remote.Status()
		}
		switch {
		case err != nil && !errors.Is(err, sandbox.ErrNotRunning):
			return err
		case *asJSON:
			err = printJSON(con, withLists(status))
		default:
			err = printStatus(con, status)
		}
		if err == nil && !status.Running {
			return exitStatus(1)
		}
		return err
	}
	return cmd
}

// withLists makes empty lists print as [], not null.
func withLists(s sandbox.Status) sandbox.Status {
	s.Command, s.Ports, s.Limits, s.Protections = orEmpty(s.Command), orEmpty(s.Ports), orEmpty(s.Limits), orEmpty(
		s.Protections,
	)
	return s
}

func orEmpty[T any](list []T) []T { return append([]T{}, list...) }

func printStatus(con *console, s sandbox.Status) error {
	if !s.Running {
		con.out.linef("%s is not running", s.Name)
		return nil
	}
	t := newTable(con.out)
	t.row("name", s.Name)
	t.row("project", s.Project)
	if len(s.Command) > 0 {
		t.row("command", text.Command(s.Command))
	}
	t.row("uptime", uptime(s))
	t.row("ports", portList(s.Ports))
	if s.Uploads != "" {
		t.row("uploads", string(s.Uploads))
	}
	if len(s.Granted) > 0 {
		t.row("granted", s.Granted.String())
	}
	line := func(name, detail, skipped string) {
		word := con.out.result(0) + "  " + text.Safe(detail)
		if skipped != "" {
			word = con.out.skipped(skipped)
		}
		fmt.Fprintf(t, "%s\t%s\n", name, word)
	}
	for _, limit := range s.Limits {
		line(string(limit.Kind), limit.String(), limit.Skipped)
	}
	for _, p := range s.Protections {
		line(p.Name, p.Detail, p.Skipped)
	}
	return t.Flush()
}

func listCommand(con *console) *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List every running sandbox", Args: cobra.NoArgs}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(*cobra.Command, []string) error {
		running, err := newSite(con).Sandboxes().List()
		for i, s := range running {
			running[i] = withLists(s)
		}
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(con, orEmpty(running))
		case len(running) == 0:
			con.notef("no sandbox is running")
			return nil
		}
		t := newTable(con.out)
		t.row("NAME", "UPTIME", "PORTS", "PROJECT", "COMMAND")
		for _, s := range running {
			t.row(s.Name, uptime(s), portList(s.Ports), s.Project, text.Command(s.Command))
		}
		return t.Flush()
	}
	return cmd
}

func uptime(s sandbox.Status) string {
	up := (time.Duration(s.UptimeMs) * time.Millisecond).Round(time.Second).String()
	if s.Suspended {
		return up + " (suspended)"
	}
	return up
}

func portList(ports []plan.Port) string {
	if len(ports) == 0 {
		return "none"
	}
	words := make([]string, len(ports))
	for i, p := range ports {
		words[i] = fmt.Sprint(p.Inside)
		if p.Host != p.Inside {
			words[i] = fmt.Sprintf("%d:%d", p.Host, p.Inside)
		}
	}
	return strings.Join(words, ", ")
}
