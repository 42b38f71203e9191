package main

import (
	"bytes"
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
	"asb/internal/hint"
	"asb/internal/lend/held"
	"asb/internal/lend/quarantine"
	"asb/internal/text"
)

type acceptOptions struct{ yes, dryRun, discard, asJSON bool }

// A heldReport is one entry of accept's JSON.
type heldReport struct {
	Name    string     `json:"name"`
	Kind    held.Kind  `json:"kind"`
	Path    string     `json:"path"`
	Runs    bool       `json:"runsProgram"`
	Added   string     `json:"added,omitempty"` // as the text of a config file
	Removed string     `json:"removed,omitempty"`
	Diff    string     `json:"diff,omitempty"`
	Files   []heldFile `json:"files,omitempty"`
	Enables []heldFile `json:"enables,omitempty"` // code that is in place, and that the item switches on
	Earlier []string   `json:"earlier,omitempty"` // where its earlier versions are
	Problem string     `json:"problem,omitempty"`
	Result  string     `json:"result"` // held, accepted or discarded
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
		Short:   "Show what was held back from the host, and bring over what you choose",
		Example: "  asb accept\n  asb accept --yes remote.upstream .git/hooks/pre-commit",
		GroupID: groupEveryday,
		RunE: func(_ *cobra.Command, names []string) error {
			site := newSite(con)
			site.DryRun = o.dryRun
			dir, items, err := site.Held()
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
func chooseHeld(items []*held.Item, names []string) ([]*held.Item, error) {
	fits := func(item *held.Item, name string) bool {
		isKey := item.Kind == held.Setting && strings.EqualFold(item.Name, name)
		isPath := name != "" && fspath.Within(item.Name, filepath.Clean(name))
		return isKey || isPath || item.Name == "remote."+name
	}
	for _, name := range names {
		if !slices.ContainsFunc(items, func(item *held.Item) bool { return fits(item, name) }) {
			return nil, hint.With(fmt.Errorf("nothing named %s is held back", text.Quote(name)),
				"see what is: asb accept --dry-run")
		}
	}
	return slices.DeleteFunc(items, func(item *held.Item) bool {
		return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return fits(item, name) })
	}), nil
}

func (o acceptOptions) run(con *console, dir quarantine.Dir, items []*held.Item, named bool) (err error) {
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

func (o acceptOptions) settle(con *console, dir quarantine.Dir, item *held.Item) (result string, err error) {
	var kept held.Kept
	switch {
	case o.discard && (o.yes || con.confirm("Discard "+item.Name+"?")):
		result, err = "discarded", item.Discard()
	case !o.discard && (o.yes || con.confirm("Bring over "+item.Name+"?")):
		result = "accepted"
		kept, err = item.Accept(dir)
	default:
		return "held", nil
	}
	if err != nil {
		return "held", fmt.Errorf("%s: %w", item.Name, err)
	}
	con.notef("%s %s", result, item.Name)
	for _, path := range kept.Replaced {
		con.notef("the file that it replaced is kept as %s", path)
	}
	if len(kept.Earlier) > 0 {
		con.notef("its earlier versions are kept: %s", text.Some(kept.Earlier))
	}
	return result, nil
}

func reportHeld(item *held.Item) heldReport {
	r := heldReport{
		Name:    item.Name,
		Kind:    item.Kind,
		Path:    item.Path,
		Runs:    item.Runs,
		Added:   item.Added,
		Removed: item.Removed,
		Diff:    item.Diff,
		Files:   reportFiles(item.Files),
		Enables: reportFiles(item.Enables),
		Earlier: item.Earlier(),
		Result:  "held",
	}
	if item.Problem != nil {
		r.Problem = item.Problem.Error()
	}
	return r
}

func reportFiles(files map[string]quarantine.File) (reports []heldFile) {
	for _, path := range slices.Sorted(maps.Keys(files)) {
		f := files[path]
		file := heldFile{
			Path:   path,
			Mode:   fmt.Sprintf("%04o", uint32(f.Mode)),
			Link:   f.Link,
			Size:   len(f.Data),
			SHA256: fmt.Sprintf("%x", sha256.Sum256(f.Data)),
		}
		// A stray byte must not hide a script, so a small file is shown whatever it holds.
		if len(f.Data) < 64<<10 || (utf8.Valid(f.Data) && bytes.IndexByte(f.Data, 0) < 0) {
			file.Content = string(f.Data)
		}
		reports = append(reports, file)
	}
	return reports
}

func (r heldReport) print(out stream) {
	mark := ""
	if r.Runs {
		mark = "  " + out.paint(amber, "can run a program on the host")
	}
	fmt.Fprintf(out, "%s (%s)%s\n", out.paint(bold, r.Name), r.Kind, mark)
	if r.Added+r.Removed != "" {
		out.linef("  in %s", r.Path)
	}
	printMarked(out, red, "-", r.Removed)
	printMarked(out, green, "+", r.Added)
	for line := range strings.Lines(r.Diff) {
		out.linef("  %s", strings.TrimSuffix(line, "\n"))
	}
	for _, f := range r.Files {
		f.print(out, "", green, "+")
	}
	for _, f := range r.Enables {
		f.print(out, "it switches on ", amber, "|")
	}
	if len(r.Earlier) > 0 {
		out.linef("  earlier versions: %s", text.Some(r.Earlier))
	}
	printMarked(out, red, "!", r.Problem)
}

func (f heldFile) print(out stream, lead string, c colour, sign string) {
	switch name := lead + f.Path; {
	case f.Link != "":
		out.linef("  %s, a link to %s", name, f.Link)
	case f.Content == "" && f.Size > 0:
		out.linef("  %s, mode %s: %d bytes that are not text, with SHA-256 %s", name, f.Mode, f.Size, f.SHA256)
	default:
		out.linef("  %s, mode %s", name, f.Mode)
		printMarked(out, c, sign, f.Content)
	}
}

func printMarked(out stream, c colour, sign, content string) {
	for line := range strings.Lines(content) {
		fmt.Fprintln(out, out.paint(c, "  "+sign+" "+strings.TrimSuffix(line, "\n")))
	}
}
