package git

import "strings"

// HidingConfig has git take its ignore rules and attributes from the files of those names in dir.
// It reads a hidden file as what the index has, and fails if that is nothing.
func HidingConfig(dir string) Config {
	filter := func(name, value string) Entry {
		return Entry{Section: "filter", Subsection: "asb-hidden", Name: name, Value: value}
	}
	return Config{
		{Section: "core", Name: "excludesfile", Value: dir + "/ignore"},
		{Section: "core", Name: "attributesfile", Value: dir + "/attributes"},
		filter("clean", "git cat-file blob :0:%f"), filter("smudge", "cat"), filter("required", "true"),
	}
}

// HidingRules returns the lines of those two files for a hidden path of a work tree, or with dir for
// what lies under it too.
func HidingRules(name string, dir bool) (ignore, attributes string) {
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?", "\r", "?")
	pattern := "/" + escape.Replace(name)
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(pattern)
	const filter = "\" filter=asb-hidden -text\n"
	attributes = `"` + quoted + filter
	if dir {
		attributes += `"` + quoted + "/**" + filter
	}
	return pattern + "\n", attributes
}
