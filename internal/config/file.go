package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/lend/exposure"
	"asb/internal/store"
	"asb/internal/text"
)

// ProjectFile is the name of a project's config.
const ProjectFile = ".asb.yaml"

// Sources says where to find the layers. The variables are the process's own.
type Sources struct {
	State      store.Dir
	Project    string   // empty: no project's config is read
	Repository string   // the main work tree, if Project is a linked one
	Outer      []string // the projects in which a sandbox made this one
	Command    []string // chooses a profile
	Flags      *Flags
	LongLived  bool // use the defaults of `asb start`

	running      bool // the sandbox has started, and keeps its profile
	profile      string
	alsoProfiles []string
	lastAccepted bool // read the project's config as the user last stood behind it
	restricted   bool // the user has declined the project's config
}

// A File is a config, read once: the same bytes are hashed, parsed and shown.
type File struct {
	Path     string  `json:"path"`
	Layer    Layer   `json:"layer"`
	Exists   bool    `json:"exists"`
	Exposed  bool    `json:"exposed"`        // a sandbox could have written it, so it needs approval to widen anything
	Approved bool    `json:"approved"`       // these very bytes
	Widening []Value `json:"widening"`       // the values of an exposed file that apply only if it is approved
	Held     []Value `json:"held,omitempty"` // restrictions that a sandbox may have removed, and that still apply
	Content  []byte  `json:"-"`

	target     string // Path, with links resolved
	dir        string // relative paths in it start here
	repository string // of a project's
	profiles   []string
	required   bool
	outer      bool // it belongs to a project in which this one was made
	items      []item
	before     *File // what the user last stood behind, if a sandbox may have changed it since
}

// Pending reports whether the file has values that wait for approval.
func (f *File) Pending() bool { return len(f.Widening) > 0 && !f.Approved }

// DefaultUserFile returns the path of the user's config when no other is named.
func DefaultUserFile() (string, error) {
	dir := os.Getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(dir) {
		var err error
		if dir, err = os.UserConfigDir(); err != nil {
			return "", fmt.Errorf("find the config directory: %w", err)
		}
	}
	return filepath.Join(dir, "asb", "config.yaml"), nil
}

// locate returns the file of a layer, unread.
func (s Sources) locate(layer Layer) (f *File, err error) {
	repository := cmp.Or(s.Repository, s.Project)
	switch layer {
	case LayerProject:
		path := filepath.Join(s.Project, ProjectFile)
		return &File{Path: path, target: path, dir: s.Project, repository: repository, Layer: layer, Exposed: true}, nil
	case LayerLocal:
		own, err := DefaultUserFile()
		path := filepath.Join(filepath.Dir(own), "projects",
			filepath.Base(repository)+"-"+store.Key(repository)[:8]+".yaml")
		f = &File{Path: path, target: fspath.Find(path).Path, dir: s.Project, Layer: layer}
		// Where the user's settings are kept in a project, a sandbox there could make one of these.
		_, f.Exposed = exposure.Read(s.State, s.Project).Untrusted(path)
		return f, err
	}
	f = &File{Layer: layer}
	if named := cmp.Or(cmp.Or(s.Flags, &Flags{}).config, os.Getenv("ASB_CONFIG")); named == "" {
		f.Path, err = DefaultUserFile()
	} else {
		f.Path, err = absolute(item{text: named})
		f.required = true
		_, f.Exposed = exposure.Read(s.State, s.Project).Untrusted(f.Path)
	}
	f.target, f.dir = fspath.Find(f.Path).Path, filepath.Dir(f.Path)
	return f, err
}

// RealPath returns where a path on the command line leads, whether or not anything is there.
func RealPath(path string) (string, error) {
	dir, rest, err := anchor(item{text: path})
	return fspath.Find(dir + "/" + rest).Path, err
}

// read loads the file. A missing one is empty.
func (f *File) read(state store.Dir) error {
	if err := f.readPresent(state); err != nil || f.Layer != LayerProject {
		return err
	}
	return f.recallAccepted(state)
}

func (f *File) readPresent(state store.Dir) error {
	data, err := f.bytes()
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	f.Exists = true
	if err := f.parse(data); err != nil || !f.Exposed {
		return err
	}
	f.Approved, err = f.isApproved(state)
	if err == nil && !f.Approved {
		f.Approved = f.wasApproved(state)
	}
	return err
}

func (f *File) checkExists() error {
	if f.required && !f.Exists {
		return hint.With(fmt.Errorf("the config %s does not exist", f.Path), "to create it: asb init --config %s",
			text.Quote(f.Path))
	}
	return nil
}

// isPipe reports whether path is one that a shell makes up for a descriptor. It can be read only once.
func isPipe(path string) bool {
	return path == "/dev/null" || path == "/dev/stdin" || strings.HasPrefix(path, "/dev/fd/") ||
		strings.HasPrefix(path, "/proc/")
}

func (f *File) parse(data []byte) (err error) {
	f.Content = data
	f.items, f.profiles, err = readItems(data, f.origin(), f.dir)
	for _, it := range f.items {
		if it.key == keySecrets && it.fields["command"] != nil && f.Exposed && err == nil {
			return hint.With(
				it.origin.errorf(
					"a secret's command runs on the host, so it cannot come from a file that a sandbox could write",
				),
				"put it in your own config",
			)
		}
		if it.key == keyAgents && f.Exposed && err == nil {
			return hint.With(
				it.origin.errorf(
					"an agent gets your files and keys, so it cannot be defined in a file that a sandbox could write",
				),
				"put it in your own config",
			)
		}
	}
	return err
}

func (f *File) origin() Origin { return Origin{Layer: f.Layer, Source: f.Name()} }

// Name returns the file's path as messages give it.
func (f *File) Name() string {
	if f.Layer == LayerProject && !f.outer {
		return ProjectFile
	}
	return f.Path
}

// bytes neither waits on nor follows what a sandbox may have left in place of an exposed file.
// The user's own may be a pipe, as in --config <(…).
func (f *File) bytes() ([]byte, error) {
	path, how := f.Path, os.O_RDONLY
	if f.Exposed {
		path, how = f.target, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK|syscall.O_NOCTTY
	}
	file, err := os.OpenFile(path, how, 0)
	if errors.Is(err, syscall.ELOOP) && f.Exposed {
		return nil, hint.With(fmt.Errorf("%s is a symbolic link, whose target asb could not protect", f.Path),
			"replace it with a copy of its target, or remove it")
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// A pipe will do for a file that no sandbox can write.
	if info, err := file.Stat(); err != nil || info.IsDir() || (f.Exposed && !info.Mode().IsRegular()) {
		return nil, hint.With(fmt.Errorf("%s is not a regular file", f.Path), "remove it, or put a config in its place")
	}
	data, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("%s is larger than 1 MB, the limit for a config", f.Path)
	}
	return data, err
}
