package main

import (
	"fmt"

	"github.com/spf13/pflag"

	"asb/internal/config"
	"asb/internal/hint"
	"asb/internal/store"
	"asb/internal/text"
)

// addSettingFlags registers the flag of every setting, and --config.
func addSettingFlags(fs *pflag.FlagSet) *config.Flags {
	flags := new(config.Flags)
	flags.Register(fs)
	return flags
}

// loadSettings is loadLayers for a command that needs only the result.
func loadSettings(con *console, state store.Dir, project string, flags *config.Flags, longLived bool) (config.Settings, error) {
	loaded, err := loadLayers(con, config.Sources{State: state, Project: project, Flags: flags, LongLived: longLived})
	if err != nil {
		return config.Settings{}, err
	}
	return loaded.Settings, nil
}

// loadLayers loads the settings for a new sandbox. If a config waits for approval, it asks, or refuses.
func loadLayers(con *console, sources config.Sources) (*config.Loaded, error) {
	loaded, err := config.Load(sources)
	if err != nil {
		return nil, err
	}
	for _, file := range loaded.Files {
		switch {
		case file.Exposed && !file.Exists: // or a sandbox could bring back what the user removed
			err = file.Revoke(sources.State)
		case file.Pending():
			showWidening(con.err, file)
			if err = askApproval(con, sources.State, file); err == nil {
				err = loaded.Merge()
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return loaded, nil
}

func showWidening(to stream, file *config.File) {
	to.linef("asb: %s asks for:", file.Name())
	for _, value := range file.Widening {
		to.linef("  %s: %s", value.Key, value.Text)
	}
}

func askApproval(con *console, state store.Dir, file *config.File) error {
	if con.confirm(fmt.Sprintf("Approve %s in %s?", text.Count(len(file.Widening), "setting"), file.Path)) {
		return file.Approve(state)
	}
	return hint.With(fmt.Errorf("%s is not approved", file.Name()), "to read and approve it: %s", trustCommandFor(file))
}

func trustCommandFor(file *config.File) string {
	if file.Layer == config.LayerProject {
		return "asb trust"
	}
	return "asb trust --config " + text.Quote(file.Path)
}
