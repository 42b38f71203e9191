package tools

import "testing"

func TestCredentialsBesideToolsAreHidden(t *testing.T) {
	w := world(t)
	w.Write("~/bin/deploy", "#!/bin/sh\necho deploy\n")
	w.Write("~/bin/.env", "DATABASE=planted\n")
	w.Write("~/bin/prod.env", "API_TOKEN=planted-0123456789\n")
	w.Write("~/bin/account.json", `{"client_secret": "planted-0123456789"}`)
	w.Write("~/bin/colours.json", `{"sky": "blue"}`)
	const env = "~/miniconda3/envs/work/"
	w.Write(env+"conda-meta/state", `{"env_vars": {"API_KEY": "planted-0123456789", "STAGE": "test"}}`)
	w.Write(env+"etc/conda/activate.d/own.sh",
		"export REGION=north\nif true; then\n export DB_PASSWORD='planted-0123456789'\nfi\n")
	w.Write("~/venv/pyvenv.cfg", "")
	w.Write("~/venv/bin/postactivate", "export SERVICE_TOKEN=planted-0123456789\n")
	onPath(w, "~/bin", "~/venv/bin")
	const search = "grep -rl planted ~/bin ~/miniconda3 ~/venv | wc -l"
	w.Inside(search).
		Prints("0").
		Has("bin/.env", "prod.env", "account.json", "conda-meta/state", "own.sh", "postactivate",
			"--secret NAME@HOST", "--show")
	w.Inside("deploy; cat ~/bin/colours.json "+env+"conda-meta/state; . "+env+"etc/conda/activate.d/own.sh; "+
		"echo $REGION").
		OK().
		Has("deploy", "blue", `"STAGE": "test"`, "north").
		Silent()
	w.Inside(search, "--show", w.Path("~/bin/.env"), "--show", w.Path(env+"conda-meta/state")).Prints("2")
}
