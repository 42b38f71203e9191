package launch

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"asb/internal/config"
	"asb/internal/hint"
	"asb/internal/lend/exposure"
	"asb/internal/text"
)

const (
	secretTimeout  = time.Minute // a password manager may wait for the user
	maxSecretBytes = 64 << 10
)

// fetchSecrets runs the commands that give secrets their values, and leaves out the optional
// secrets that have none. Where no sandbox will start, it runs nothing.
func (l *Launch) fetchSecrets() error {
	var kept []config.Secret
	for _, s := range l.settings.Secrets {
		var err error
		switch {
		case s.Command == nil:
		case l.DryRun:
			l.facts.Env[s.Env] = "what the command prints"
		default:
			l.facts.Env[s.Env], err = l.output(s.Command)
		}
		switch {
		case err != nil && !s.Optional:
			return hint.With(
				fmt.Errorf("get the secret %s from %s: %w", s.Env, text.Command(s.Command), err),
				"to start without it when that fails, give it optional: true",
			)
		case err != nil:
			l.warnf("the optional secret %s is left out: %s: %s", s.Env, text.Command(s.Command), err)
		case s.Optional && l.facts.Env[s.Env]+l.settings.Env.Set[s.Env] == "":
			l.facts.Once("secret "+s.Env, "the optional secret "+s.Env+" is left out while it is not set", "")
		default:
			kept = append(kept, s)
		}
	}
	l.settings.Secrets = kept
	return nil
}

// output runs a program of the user's where no sandbox has a say in what it does: it is not one that
// a sandbox could have written, and it starts in the root directory, away from any project's settings.
func (l *Launch) output(argv []string) (string, error) {
	cmd, err := exposure.Read(l.State, l.facts.Writable...).Command(argv[0], argv[1:]...)
	if err != nil {
		return "", err
	}
	cmd.Stderr = os.Stderr
	data, err := exposure.Output(cmd, maxSecretBytes, secretTimeout)
	value := strings.TrimSpace(string(data))
	switch {
	case err != nil:
		return "", err
	case value == "":
		return "", errors.New("it printed nothing")
	}
	return value, nil
}
