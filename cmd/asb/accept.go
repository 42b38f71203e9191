package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"asb/internal/fspath"
	"asb/internal/git/protect"
	"asb/internal/hint"
	"asb/internal/lend/quarantine"
	"asb/internal/text"
)

type acceptOptions struct{ yes, dryRun, discard, asJSON bool }

// A heldReport is one entry of accept's JSON.
type heldReport struct {
	Name    string       `json:"name"`
	Kind    protect.Kind `json:"kind"`
	Path    string       `json:"path"`
	Runs    bool         `json:"runsProgram"`
	Added   string       `json:"added,omitempty"` // as the text of a config file
	Removed string       `json:"removed,omitempty"`
	Files   []heldFile   `json:"files,omitempty"`
	Problem string       `json:"problem,omitempty"`
	Result  string       `json:"result"` // held, accepted or discarded
}

type heldFile struct {
	Path    string `json:"path"`
	Mode    string `json:"mode"`
	Link    string `json:"link,omitempty"`
	Content string `json:"content,omitempty"` // unless it is binary
	Size    int    `json:"size"`
	SHA256  string `json:"sha256"`
}

func acceptCommand(con *console) *cobra.Command {
	var o acceptOptions
	cmd := &cobra.Command{
		Use:     "accept [NAME…]",
		Short:   "Show what was held back from git, and bring over what you choose",
		Example: "  asb accept\n  asb accept --yes remote.upstream .git/hooks/pre-commit",
		GroupID: groupEveryday,
		RunE: func(_ *cobra.Command, names []string) error {
			l := newLauncher(con, nil)
			l.DryRun = o.dryRun
			dir, items, err := l.Held()
			if err == nil {
				items, err = chooseHeld(items, names)
			}
			if err != nil {
				return err
			}
			return o.run(con, dir, items, len(names) > 0)
		},
	}
	f := cmd.Flags()
	f.BoolVarP(&o.yes, "yes", "y", false, "do not ask")
	f.BoolVarP(&o.dryRun, "dry-run", "n", false, "show what is held, and change nothing")
	f.BoolVar(&o.discard, "discard", false, "throw it away instead")
	f.BoolVar(&o.asJSON, "json", false, "print the result as JSON")
	return cmd
}

// chooseHeld takes a name for an item's own, a remote's, or that of a directory with items in it.
func chooseHeld(items []*protect.Item, names []string) ([]*protect.Item, error) {
	fits := func(item *protect.Item, name string) bool {
		return strings.EqualFold(item.Name, name) && item.Kind == protect.Setting || item.Name == "remote."+name ||
			name != "" && fspath.Within(item.Name, filepath.Clean(name))
	}
	for _, name := range names {
		if !slices.ContainsFunc(items, func(item *protect.Item) bool { return fits(item, name) }) {
			return nil, hint.With(
				fmt.Errorf("nothing named %s is held back", text.Quote(name)),
				"see what is: asb accept --dry-run",
			)
		}
	}
	return slices.DeleteFunc(items, func(item *protect.Item) bool {
		return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return fits(item, name) })
	}), nil
}

func (o acceptOptions) run(con *console, dir quarantine.Dir, items []*protect.Item, named bool) (err error) {
	reports, out := []heldReport{}, con.out
	acting := !o.dryRun && (o.yes || con.canAsk())
	if acting && !o.yes {
		out = con.err // where the question is
	}
	for _, item := range items {
		report := reportHeld(item)
		if !o.asJSON || out == con.err {
			report.print(out)
		}
		if acting {
			var failure error
			report.Result, failure = o.settle(con, dir, item)
			err = errors.Join(err, failure)
		}
		reports = append(reports, report)
	}
	switch {
	case len(items) == 0:
		con.notef("nothing is held back")
	case acting || o.dryRun:
	case named || o.discard:
		err = hint.With(errors.New("there is no terminal on which to ask"), "to go on without asking, add --yes")
	default:
		con.hintf("to bring one over: asb accept --yes NAME")
	}
	if o.asJSON {
		return errors.Join(printJSON(con, reports), err)
	}
	return err
}

func (o acceptOptions) settle(con *console, dir quarantine.Dir, item *protect.Item) (result string, err error) {
	var replaced []string
	switch {
	case o.discard && (o.yes || con.confirm("Discard "+item.Name+"?")):
		result, err = "discarded", item.Discard()
	case !o.discard && (o.yes || con.confirm("Bring over "+item.Name+"?")):
		result = "accepted"
		replaced, err = item.Accept(dir)
	default:
		return "held", nil
	}
	if err != nil {
		return "held", fmt.Errorf("%s: %w", item.Name, err)
	}
	con.notef("%s %s", result, item.Name)
	for _, kept := range replaced {
		con.notef("the file that it replaced is kept as %s", kept)
	}
	return result, nil
}

func reportHeld(item *protect.Item) heldReport {
	r := heldReport{
		Name:    item.Name,
		Kind:    item.Kind,
		Path:    item.Path,
		Runs:    item.Runs,
		Added:   item.Added.String(),
		Removed: item.Removed.String(),
		Result:  "held",
	}
	if item.Problem != nil {
		r.Problem = item.Problem.Error()
	}
	for _, path := range slices.Sorted(maps.Keys(item.Files)) {
		f := item.Files[path]
		file := heldFile{
			Path:   path,
			Mode:   fmt.Sprintf("%04o", uint32(f.Mode)),
			Link:   f.Link,
			Size:   len(f.Data),
			SHA256: fmt.Sprintf("%x", sha256.Sum256(f.Data)),
		}
		// A stray byte must not hide a script, so a small file is shown whatever it holds.
		if utf8.Valid(f.Data) || len(f.Data) < 64<<10 {
			file.Content = string(f.Data)
		}
		r.Files = append(r.Files, file)
	}
	return r
}

func (r heldReport) print(out stream) {
	mark := ""
	if r.Runs {
		mark = "  " + out.paint(amber, "can run a program on the host")
	}
	fmt.Fprintf(out, "%s (%s)%s\n", out.paint(bold, r.Name), r.Kind, mark)
	lines := func(c colour, sign, content string) {
		for line := range strings.Lines(content) {
			fmt.Fprintln(out, out.paint(c, "  "+sign+" "+strings.TrimSuffix(line, "\n")))
		}
	}
	if len(r.Files) == 0 {
		out.linef("  in %s", r.Path)
	}
	lines(red, "-", r.Removed)
	lines(green, "+", r.Added)
	for _, f := range r.Files {
		switch {
		case f.Link != "":
			out.linef("  %s, a link to %s", f.Path, f.Link)
		case f.Content == "" && f.Size > 0:
			out.linef("  %s, mode %s: %d bytes that are not text, with SHA-256 %s", f.Path, f.Mode, f.Size, f.SHA256)
		default:
			out.linef("  %s, mode %s", f.Path, f.Mode)
			lines(green, "+", f.Content)
		}
	}
	lines(red, "!", r.Problem)
}
