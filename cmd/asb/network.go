package main

import "github.com/spf13/cobra"

func networkCommands(*console) []*cobra.Command { return nil }
