package main

import "github.com/spf13/cobra"

func imageCommands(*console) []*cobra.Command { return nil }
