package plan

import "slices"

// Git is what asb watches and brings back of the project's repository. Paths are the host's.
type Git struct {
	Repositories []Repository `json:"repositories"`
	Watched      []string     `json:"watched"` // work trees and git directories in which control files may appear
	Absent       []string     `json:"absent"`  // other paths that would be read-only if they existed
	Quarantine   string       `json:"record"`  // where what appears is moved to
	Hooks        []Hooks      `json:"hooks,omitempty"`
	Announced    []string     `json:"announced,omitempty"` // tracked hooks: writable, and named if they change
	Transaction  bool         `json:"-"`                   // what it sets up is held as if it worked in place
	UserConfig   string       `json:"-"`                   // the user's own settings that name programs
	UserFiles    []string     `json:"-"`                   // those of their files that the command can write
	Home         string       `json:"-"`                   // what ~ is in them

	TemplateHooks map[string]string `json:"-"` // the user's own, which a new repository may have
}

// Withheld returns the paths, beside those with a guard, whose change in a copy is never applied.
func (g Git) Withheld() []string {
	paths := slices.Concat(g.Absent, g.Announced)
	for _, h := range g.Hooks {
		paths = append(paths, h.Path)
	}
	return paths
}

// Hooks is a hooks directory, in whose place the sandbox has a private copy.
type Hooks struct {
	Path    string `json:"path"`
	Point   string `json:"point,omitempty"` // Path, or its like in the project's copy; empty outside the project
	Private string `json:"private"`
	InPlace bool   `json:"inPlace"` // later sandboxes start with what this one installs
}

// A Repository has a private config, which is made of the files in a directory of the scratch.
type Repository struct {
	WorkTree  string            `json:"workTree"`
	GitDir    string            `json:"gitDir"`
	CommonDir string            `json:"commonDir"`
	Private   string            `json:"private"`
	Inside    string            `json:"-"` // where Private is for commands
	Files     map[string]string `json:"-"`
	WriteBack bool              `json:"writeBack"` // branch tracking goes to the real config
	Signs     bool              `json:"signs"`     // commits would be signed outside
}
