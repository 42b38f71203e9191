package tools

import (
	"slices"
	"strings"
	"testing"
)

func TestVariablesThatCannotBeSecretsPass(t *testing.T) {
	w := world(t)
	w.Write("~/.config/asb/config.yaml", "env: {pass: listed}\n")
	passed := strings.Fields(
		`HUSKY=0 PORT=4000 DEBUG=true WORKERS=65535 SKIP_AUTH_CHECK=1 VITE_API_URL=https://app.test
		NEXT_PUBLIC_MAPS_KEY=shop
		npm_config_before=2024-01-01 YARN_NPM_MINIMAL_AGE_GATE=3d UV_EXCLUDE_NEWER=2024-01-01
		pnpm_config_trust_policy=no-downgrade`,
	)
	withheld := strings.Fields(
		`ACCOUNT=123456 NAME=ada PIN=1234 SIM_PIN2=1234 otp=12345 DOOR_CODE=1234 DB_PASSWORD=1 CARDCVV=123
		VITE_SECRET_KEY=text
		IS_SANDBOX=1 ASB_OTHER=1 CLAUDECODE=1 COPILOT_ALLOW_ALL=true NODE_CHANNEL_FD=3
		SSH_AGENT_PID=77`,
	)
	w.Env = slices.Concat(w.Env, passed, withheld)
	inside := strings.Split(w.Inside("env").OK().Stdout, "\n")
	for _, pair := range slices.Concat(passed, withheld) {
		name, _, _ := strings.Cut(pair, "=")
		want := slices.Contains(passed, pair)
		if slices.Contains(inside, pair) != want {
			t.Errorf("%s is passed: want %v", pair, want)
		}
		why := w.Asb("why", "--json", "$"+name).Lacks("not set").Stdout
		if strings.Contains(why, `"passed"`) != want {
			t.Errorf("why $%s says %s", name, why)
		}
	}
	w.Inside("echo $PIN", "--env", "PIN").Prints("1234")
}

func TestIgnoreScriptsHoldsInside(t *testing.T) {
	w := world(t, "npm")
	w.Write("package.json", `{"scripts": {"postinstall": "echo script $((40 + 2))"}}`)
	const install = "npm install --offline --no-audit --no-update-notifier"
	w.Inside(install).OK().Has("script 42")
	w.Host("NPM_CONFIG_IGNORE_SCRIPTS=true asb "+install).OK().Lacks("script 42", "Unknown")
	w.Write("~/.npmrc", "ignore-scripts\r\n")
	w.Inside(install + "; echo ignore-scripts=false >>~/.npmrc").OK().Lacks("script 42")
	w.Inside(install).OK().Lacks("script 42")
}

func TestARestrictionThatCannotBeCarriedIsNamed(t *testing.T) {
	w := world(t)
	w.Write("~/.bunfig.toml", "[install\nminimumReleaseAge = 600\n")
	w.Inside("cat ~/.bunfig.toml").Has("made to stop", "minimumReleaseAge", "[[asb cannot parse")
	w.Write("~/.bunfig.toml", "[install]\nminimumReleaseAge = 600\n")
	w.Inside("cat ~/.bunfig.toml").Has("minimumReleaseAge = 600").Silent()
	w.Inside("true", "--ro", w.Home).Has("hidden under a share", "minimumReleaseAge")

	w.Write("~/work/.yarnrc.yml", "enableScripts: false\n")
	w.Write("~/work/app/package.json", "{}")
	w.Project = w.Path("~/work/app")
	w.Inside("cat ../.yarnrc.yml").Prints("enableScripts: false").Silent()
	w.Inside("cat ../.yarnrc.yml", "--ro", w.Path("~/work/.yarnrc.yml")).Prints("enableScripts: false").Silent()
}
