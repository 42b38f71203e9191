package main

import "github.com/spf13/cobra"

func networkCommands(con *console) []*cobra.Command { return []*cobra.Command{logsCommand(con)} }
