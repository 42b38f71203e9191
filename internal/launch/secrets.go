package launch

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"asb/internal/config"
	"asb/internal/hint"
	"asb/internal/host"
	"asb/internal/lend/exposure"
	"asb/internal/text"
)

const (
	secretTimeout  = time.Minute // a password manager may wait for the user
	maxSecretBytes = 64 << 10
)

// fetchSecrets runs the commands that give secrets their values, and leaves out the optional
// secrets that have none. It puts the values in facts. Where no sandbox will start, it runs nothing.
func (s *Site) fetchSecrets(settings config.Settings, facts *host.Facts) ([]config.Secret, error) {
	var kept []config.Secret
	for _, secret := range settings.Secrets {
		var err error
		switch {
		case secret.Command == nil:
		case s.DryRun:
			facts.Env[secret.Env] = "what the command prints"
		default:
			facts.Env[secret.Env], err = secretFrom(exposure.Read(s.State, facts.Lent...), secret.Command)
		}
		switch {
		case err != nil && !secret.Optional:
			return nil, hint.With(
				fmt.Errorf("get the secret %s from %s: %w", secret.Env, text.Command(secret.Command), err),
				"to start without it when that fails, give it optional: true",
			)
		case err != nil:
			s.warnf("the optional secret %s is left out: %s: %s", secret.Env, text.Command(secret.Command), err)
		case secret.Optional && facts.Env[secret.Env]+settings.Env.Set[secret.Env] == "":
			facts.Once("secret "+secret.Env, "the optional secret "+secret.Env+" is left out while it is not set", "")
		default:
			kept = append(kept, secret)
		}
	}
	return kept, nil
}

// secretFrom runs a program of the user's where no sandbox has a say in what it does: it is not one that
// a sandbox could have written, and it starts in the root directory, away from any project's settings.
func secretFrom(history exposure.History, argv []string) (string, error) {
	cmd, err := history.Command(argv[0], argv[1:]...)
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
