// Package autoload has the form of a row in the tables of what the host loads unasked. It is a leaf, so that
// the tables of agents and toolchains can hold such rows.
package autoload

// A Row names files of a project that a program on the host loads with no one asking, and says
// which part of them can make it run something, or send code or credentials elsewhere. A list in a
// string is separated by white space. In a key, * is a wildcard, case is ignored, and a key stands
// for those under it.
type Row struct {
	Names string // with {a,b}, and * within a name; one that ends in a slash stands for those under it
	Form  Form
	Runs  string // keys that count, whatever else is said here
	// Harmless lists the keys that do not count. If it is set, every other key does.
	Harmless string
	Versions string // keys that are harmless while they only name a version
	Switches bool   // a value that is true, false or a number is harmless
	Whole    bool   // once one key counts, all do
	Replaced bool   // its own tools save it by a rename, which a private copy would not take
}

// A Form is how a Row's files are written.
type Form uint8

// The forms.
const (
	Code        Form = iota // all of it counts
	JSON                    // with comments
	TOML                    // as the standard has it
	YAML                    // one document
	KeyValue                // a key and a value on each line
	VersionList             // lines that count unless they only name versions
	FrontMatter             // YAML at the top of a Markdown file; other files do not count
)
