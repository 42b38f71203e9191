package tools

import "testing"

// Made up, and split so that no scanner takes it for real.
const vendorsKey = "sk-proj-" + "planted0123456789abcdefPLANTED0123456789"

func TestPlainVariablesPassInSilence(t *testing.T) {
	w := world(t)
	w.Env = append(w.Env, "DB_FILE=test.db", "PAYPAL_SANDBOX=true", "NOTE=two\nlines",
		"DISPLAY=:0", "PIP_CACHE_DIR=/srv/x")
	w.Inside(`echo "$DB_FILE $PAYPAL_SANDBOX $NOTE [$DISPLAY$PIP_CACHE_DIR]"`).
		Prints("test.db true two\nlines []").Silent()
}

func TestCredentialsAreWithheldAndNamed(t *testing.T) {
	w := world(t)
	w.Env = append(w.Env, "API_TOKEN=planted-by-a-person", "COPY=x planted-by-a-person", "OTHER="+vendorsKey,
		"DATABASE_URL=postgres://ada:planted@db/test", "DOCKER_HOST=unix:///run/docker.sock")
	const named = "withheld from the command: API_TOKEN, COPY, DOCKER_HOST, OTHER; " +
		"passed without a password: DATABASE_URL"
	w.Inside("env").OK().Lacks("planted", "docker.sock").Has("DATABASE_URL=postgres://ada@db/test", named)
	w.Inside("true").Silent()
	w.Inside("false").Has(named, "--env API_TOKEN")
	w.Inside("echo $API_TOKEN; false", "--env", "API_TOKEN").Has("planted-by-a-person", "command: COPY,")

	w.Env = append(w.Env, "VITE_OPENAI_API_KEY="+vendorsKey, "VITE_MAPS_KEY=shop")
	for range 2 {
		w.Inside("env").OK().Lacks("planted").Has("VITE_MAPS_KEY=shop", "command: VITE_OPENAI_API_KEY\n")
	}
}

func TestAnInstallGetsTheAllowlist(t *testing.T) {
	w := world(t)
	w.Write("~/bin/npm", "#!/bin/sh\necho \"[$DB_FILE $HUSKY]\"\n")
	w.Host("chmod +x ~/bin/npm").OK()
	const set = "PATH=~/bin:$PATH DB_FILE=test.db HUSKY=0 "
	w.Host(set + "asb npm test").Prints("[test.db 0]")
	w.Host(set + "asb npm install").Prints("[ 0]").Has("withheld from the command: DB_FILE")
	for settings, want := range map[string][2]string{
		"{pass: plain}":                 {"[test.db 0]", "[test.db 0]"},
		"{pass: listed}":                {"[ 0]", "[ 0]"},
		"{pass: plain, filter: true}":   {"[ 0]", "[ 0]"},
		"{pass: listed, filter: false}": {"[ 0]", "[ 0]"},
	} {
		w.Write("~/.config/asb/config.yaml", "env: "+settings+"\n")
		w.Host(set + "asb npm test").Prints(want[0])
		w.Host(set + "asb npm install").Prints(want[1])
	}
}

func TestAHookSeesWhatIsBeingCommitted(t *testing.T) {
	w := world(t, "git")
	w.Host("git init -q; git config user.name Ada; git config user.email ada@example.com").OK()
	w.Host("echo a | tee a >b; git add .; git commit -qm first").OK()
	w.Write(".git/hooks/pre-commit",
		"#!/bin/sh\nasb $MODE -- sh -c 'git diff --cached --name-status; git config x.y'\nexit 1\n")
	w.Host("chmod +x .git/hooks/pre-commit; echo more | tee -a a >>b").OK()
	w.Host("MODE=exec git -c x.y=given commit -qam all").Has("M\ta", "M\tb", "given")
	w.Host("MODE=exec git commit -qm some a").Has("M\ta").Lacks("\tb")
	w.Host("MODE=run git commit -qam all").Has("temporary index", "asb exec").Lacks("\ta")
	w.Host("export GIT_INDEX_FILE=~/index; git add b; asb git ls-files").Prints("b")
}
