package planner

import (
	"slices"
	"strings"

	"asb/internal/credential"
	"asb/internal/rule"
	"asb/internal/tool/known"
)

const (
	// shortSecrets are the words in the names of secrets that are as short as a port's number.
	shortSecrets = `PIN PINCODE OTP TOTP HOTP MFA 2FA CODE PASSCODE CVV CVC
		PASS PWD PW PASSWORD PASSPHRASE SECRET TOKEN KEY AUTH`
	// looseners could turn off a protection of asb's or of an agent's.
	looseners = "ASB_* *SANDBOX* *YOLO* *DANGEROUS* *AUTO_APPROVE* *SKIP_PERMISSION*"
	// ofHostProcesses describe processes, descriptors and sessions that are not inside, or count
	// variables that are not.
	ofHostProcesses = `_* *_PID PPID *_FD *_FDS *SHLVL MAKELEVEL NODE_UNIQUE_ID GIT_CONFIG_* SUDO_* XDG_* SSH_*
		*WINDOW* *_PANE *_PANE_ID ZELLIJ* VSCODE_*`
)

// inheritHarmless passes the user's restrictions, and the variables that cannot be secrets.
func inheritHarmless(f frame, env *environment, agentNames []string) {
	for name, value := range env.outside {
		short := isSwitch(value) || isSmallNumber(value)
		switch {
		case known.Restricts(name):
			env.pass(name, value, "it is a restriction of yours on a package manager")
		case f.Root.Building || !short:
			env.withheld[name] = "it is not on the allowlist"
		default:
			inheritShort(env, name, value, agentNames)
		}
	}
}

func inheritShort(env *environment, name, value string, agentNames []string) {
	upper := strings.ToUpper(name)
	words := strings.FieldsFunc(upper, func(r rune) bool { return strings.ContainsRune("_-.", r) })
	secretWord := slices.ContainsFunc(strings.Fields(shortSecrets), func(word string) bool {
		return slices.Contains(words, word) || strings.HasSuffix(strings.TrimRight(upper, "0123456789"), word)
	})
	ofAgent := slices.ContainsFunc(agentNames, func(agent string) bool {
		return strings.HasPrefix(upper, strings.ToUpper(agent))
	})
	switch {
	case credential.Named(name), isProviderKey(name), secretWord && !isSwitch(value):
		env.withheld[name] = "its name is like a credential's"
	case ofAgent || rule.MatchesName(strings.Fields(looseners), upper):
		env.withheld[name] = "it could loosen asb or an agent"
	case rule.MatchesName(strings.Fields(ofHostProcesses+" "+unreachableVariables()), name):
		env.withheld[name] = "it describes something that is not inside"
	default:
		env.pass(name, value, "it is a boolean or a small number, and so no secret")
	}
}

func isSwitch(value string) bool {
	return slices.Contains([]string{"0", "1", "true", "false", "yes", "no", "on", "off"}, strings.ToLower(value))
}

func isSmallNumber(value string) bool {
	return value != "" && len(value) <= 5 && strings.Trim(value, "0123456789") == ""
}
