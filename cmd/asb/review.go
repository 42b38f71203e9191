package main

import "github.com/spf13/cobra"

func reviewCommands(*console) []*cobra.Command { return nil }
