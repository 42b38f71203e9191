package known

func pythonPrograms() []Program {
	return []Program{
		{
			Names: "python python[23]* pypy*", Registry: "pypi", Launches: "...", Interprets: true,
			Valued: "-W -X", Switches: "-m -I -u -B -E -s -S -O -q", Inline: "-c",
		},
		{
			Names: "pip pip[23]*", Registry: "pypi",
			Valued:   "--python --log --proxy --retries --timeout --cert --cache-dir --trusted-host",
			Switches: "-q --quiet -v --verbose --isolated --no-* --disable-pip-version-check --require-virtualenv",
			Resolves: "install, download, wheel, lock", Installs: "uninstall", Global: "--user",
			Accounts: "config set|unset|edit", Local: "--site",
		},
		{Names: "pip-sync", Installs: "..."},
		{
			Names: "pipx", Registry: "pypi", Valued: "--spec --python --index-url -i --pip-args",
			Globals: `install, install-all, inject, uninject, upgrade, upgrade-all, upgrade-shared, reinstall,
				reinstall-all, uninstall, uninstall-all`,
			FetchesNext: "run", Brings: "--spec",
		},
		{
			Names: "poetry", Registry: "pypi", Valued: "-C --directory -P --project",
			Switches: "-q --quiet -v -vv -vvv -n --no-* --ansi",
			Resolves: "install, add, update, sync, lock", Installs: "remove",
			Globals:  "self add|install|update|remove|sync",
			Launches: "run", Sends: "publish",
			Accounts: "config * *, config --unset", Local: "--local",
		},
		{
			Names: "pipenv", Registry: "pypi", Valued: "--python", Launches: "run",
			Resolves: "install, update, upgrade, lock", Installs: "sync, uninstall",
		},
		{
			Names: "pdm", Registry: "pypi", Valued: "-c --config -p --project", Launches: "run",
			Resolves: "install, add, update, lock", Installs: "sync, remove", Sends: "publish",
			Accounts: "config * *", Local: "-l --local",
		},
		{Names: "twine", Registry: "pypi", Switches: "--no-color", Sends: "upload, register"},
		{Names: "hatch", Registry: "pypi", Sends: "publish"},
		{Names: "flit", Registry: "pypi", Sends: "publish"},
	}
}

func uvPrograms() []Program {
	const (
		valued = `--directory --project --cache-dir --color --config-file --allow-insecure-host -p --python --from
			-w --with --with-editable --with-requirements --index --default-index --index-url --extra --group --package
			--env-file`
		switches = "-q --quiet -v --verbose -n --no-* --offline --native-tls --frozen --locked --isolated -m --module"
		brings   = "--from -w --with --with-editable --with-requirements"
	)
	return []Program{
		{
			Names: "uv", Registry: "pypi", Valued: valued, Switches: switches,
			Resolves: "sync, add, lock, pip install|compile",
			Installs: "remove, pip sync|uninstall",
			Globals:  "tool install|upgrade|update|uninstall, python install|upgrade|uninstall",
			Launches: "run", FetchesNext: "tool run|uvx", Brings: brings,
			Sends: "publish", Logins: "auth login|logout",
		},
		{Names: "uvx", Registry: "pypi", Valued: valued, Switches: switches, FetchesNext: "...", Brings: brings},
	}
}

func condaPrograms() []Program {
	return []Program{
		{
			Names: "conda mamba micromamba", Valued: "-r --root-prefix -n --name -p --prefix --cwd",
			Resolves: "install, create, update|upgrade, env create|update", Installs: "remove|uninstall",
			Launches: "run", Accounts: "config --add|--append|--prepend|--set|--remove, config set|append|prepend",
		},
		{
			Names: "pixi", Resolves: "install|i, add|a, update, upgrade", Installs: "remove|rm",
			Globals: "global|g install|i|add|update|sync", Fetches: "exec|x", Logins: "auth login|logout",
		},
	}
}
