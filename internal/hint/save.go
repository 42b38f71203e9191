package hint

// Save returns the command that gives the project's sandboxes what a flag such as --ro PATH gives one.
func Save(flags string) string { return "asb grant --save " + flags }
