package main

import "github.com/spf13/cobra"

func setupCommands(*console) []*cobra.Command { return nil }
