package launch

import (
	"fmt"

	"asb/internal/config"
	"asb/internal/hint"
	"asb/internal/store"
	"asb/internal/text"
)

// Load loads the settings for a new sandbox. If a config waits for approval, it asks. Without
// approval, only the tightening part of the project's config counts, and any other stops the start.
func Load(user User, sources config.Sources) (*config.Loaded, error) {
	loaded, err := config.Load(sources)
	if err != nil {
		return nil, err
	}
	for _, file := range loaded.Files {
		switch {
		case file.Exposed && !file.Exists: // or a sandbox could bring back what the user removed
			err = file.Lapse(sources.State)
		case file.Pending() && (file.Layer != config.LayerProject || !loaded.Restricted()):
			err = approve(user, sources.State, loaded, file)
		}
		if err == nil {
			err = acceptOrHold(user, sources.State, file)
		}
		if err != nil {
			return nil, err
		}
	}
	if loaded.Inseparable != nil {
		return nil, loaded.Inseparable
	}
	for _, n := range loaded.Notices {
		user.Notice(n)
	}
	return loaded, nil
}

func acceptOrHold(user User, state store.Dir, file *config.File) error {
	if len(file.Held) == 0 {
		return file.Accept(state)
	}
	var held []string
	for _, value := range file.Held {
		held = append(held, value.Setting())
	}
	const changed = "%s has changed since a sandbox could write it, so this still applies: %s"
	user.Notice(hint.Notice{
		Text:    fmt.Sprintf(changed, file.Name(), text.Some(held)),
		Hint:    "to read and approve the change: asb trust",
		Warning: true,
	})
	return nil
}

func approve(user User, state store.Dir, loaded *config.Loaded, file *config.File) error {
	if err := user.Approve(state, file); err != nil {
		if file.Layer != config.LayerProject {
			return err
		}
		if err := loaded.Restrict(); err != nil || loaded.Inseparable != nil {
			return err
		}
		user.Notice(hint.Notice{
			Text:    fmt.Sprintf("%s, so only its tightening part applies", err),
			Hint:    "to read and approve it: asb trust; to run like this with no question: --no-project-config",
			Warning: true,
		})
		return nil
	}
	if err := file.Approve(state); err != nil {
		return err
	}
	return loaded.Merge()
}
