package main

import (
	"runtime"

	"github.com/spf13/cobra"
)

// The linker sets these.
var (
	version    = "dev"
	releaseKey string // the base64 Ed25519 key that signs releases
)

const thisPlatform = runtime.GOOS + "-" + runtime.GOARCH

func versionCommand(con *console) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "version",
		Short:   "Print asb's version",
		GroupID: groupSetup,
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if !asJSON {
				con.out.linef("asb %s %s", version, thisPlatform)
				return nil
			}
			return printJSON(con, struct {
				Version    string `json:"version"`
				Platform   string `json:"platform"`
				Go         string `json:"go"`
				ReleaseKey string `json:"releaseKey,omitempty"`
			}{version, thisPlatform, runtime.Version(), releaseKey})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
