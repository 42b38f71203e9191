package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"asb/internal/config"
	"asb/internal/image"
)

func imageCommands(con *console) []*cobra.Command {
	return []*cobra.Command{
		buildCommand(con, "build", "Prepare the image, unless it is in the cache", false),
		buildCommand(con, "rebuild", "Prepare the image from scratch", true),
	}
}

func buildCommand(con *console, name, short string, fresh bool) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, GroupID: groupSetup}
	l := newLauncher(con, cmd)
	offerBuildFlags(cmd)
	cmd.PreRunE = func(*cobra.Command, []string) error { return l.checkPrinting(false) }
	cmd.RunE = func(*cobra.Command, []string) error {
		img, wanted, err := l.Build(fresh)
		if err != nil {
			return err
		}
		return reportImage(con, wanted, img, l.json)
	}
	return cmd
}

// offerBuildFlags hides the flags of a sandbox that mean nothing to a set-up step.
func offerBuildFlags(cmd *cobra.Command) {
	offered := strings.Fields(
		"image config allow deny add-host host-port no-network cpus memory pids timeout quiet dry-run json",
	)
	cmd.Flags().VisitAll(func(f *pflag.Flag) { f.Hidden = !slices.Contains(offered, f.Name) })
	cmd.Flags().Lookup("dry-run").Usage = "say what would be done"
	cmd.Flags().Lookup("json").Usage = "print the result as JSON"
}

// imageReport is what build prints with --json.
type imageReport struct {
	Base   string   `json:"base"`
	Setup  []string `json:"setup"`
	Root   string   `json:"root,omitempty"` // missing if a dry run found none
	Cached bool     `json:"cached"`
}

// reportImage takes a nil image for one that a dry run did not make.
func reportImage(con *console, req config.Image, img *image.Image, asJSON bool) error {
	report := imageReport{Base: req.Base, Setup: append([]string{}, req.Setup...)}
	if img != nil {
		report.Root, report.Cached = img.Root, img.Cached
	}
	switch {
	case asJSON:
		return printJSON(con, report)
	case img == nil:
		con.out.linef("would prepare %s", req.Base)
		for i, step := range req.Setup {
			con.out.linef("  step %d: %s", i+1, step)
		}
	case img.Cached:
		con.notef("%s is up to date", req.Base)
	default:
		con.notef("%s is ready", req.Base)
	}
	return nil
}
