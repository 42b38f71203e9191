package main

import "github.com/spf13/cobra"

func settingsCommands(*console) []*cobra.Command { return nil }
