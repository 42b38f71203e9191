package known

// userPackages are where pip installs outside a virtual environment.
const userPackages = `.local/bin .local/lib Library/Python $PYTHONUSERBASE .pyenv/versions? $PYENV_ROOT/versions
	.local/share/mise/installs/python? .asdf/installs/python?`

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
			Accounts: "config set|unset|edit",
			Local:    "--site -t --target --target=* --prefix --prefix=* --root --root=*",
			Upkeep:   "cache",
			Stores:   "$VIRTUAL_ENV $CONDA_PREFIX", UserStores: userPackages, Environment: "pyvenv.cfg",
		},
		{Names: "pip-sync", Installs: "...", Stores: "$VIRTUAL_ENV"},
		{
			Names: "pipx", Registry: "pypi", Valued: "--spec --python --index-url -i --pip-args",
			Globals: `install, install-all, inject, uninject, upgrade, upgrade-all, upgrade-shared, reinstall,
				reinstall-all, uninstall, uninstall-all`,
			FetchesNext: "run", Brings: "--spec", Lists: "list",
			UserStores: ".local/bin .local/share/pipx .local/pipx? $PIPX_BIN_DIR $PIPX_HOME",
		},
		{
			Names: "poetry", Registry: "pypi", Valued: "-C --directory -P --project",
			Switches: "-q --quiet -v -vv -vvv -n --no-* --ansi",
			Resolves: "install, add, update, sync, lock", Installs: "remove",
			Globals:  "self add|install|update|remove|sync",
			Launches: "run", Sends: "publish",
			Accounts: "config * *, config --unset", Local: "--local", Upkeep: "cache",
			Stores:     "$VIRTUAL_ENV .cache/pypoetry/virtualenvs Library/Caches/pypoetry/virtualenvs",
			UserStores: ".local/share/pypoetry? " + userPackages,
		},
		{
			Names: "pipenv", Registry: "pypi", Valued: "--python", Launches: "run",
			Resolves: "install, update, upgrade, lock", Installs: "sync, uninstall",
			Stores: "$VIRTUAL_ENV .local/share/virtualenvs",
		},
		{
			Names: "pdm", Registry: "pypi", Valued: "-c --config -p --project", Launches: "run",
			Resolves: "install, add, update, lock", Installs: "sync, remove", Sends: "publish",
			Accounts: "config * *", Local: "-l --local", Upkeep: "cache",
			Stores: "$VIRTUAL_ENV .local/share/pdm/venvs",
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
			Names: "uv", Family: "uvx", Registry: "pypi", Valued: valued, Switches: switches,
			Resolves: "sync, add, lock, pip install|compile",
			Installs: "remove, pip sync|uninstall",
			Globals:  "tool install|upgrade|update|uninstall, python install|upgrade|uninstall",
			Launches: "run", FetchesNext: "tool run|uvx", Brings: brings,
			Sends: "publish", Logins: "auth login|logout", Lists: "tool list", Upkeep: "cache",
			Stores:     ".local/share/uv/python $VIRTUAL_ENV $UV_PROJECT_ENVIRONMENT",
			UserStores: ".local/share/uv/tools .local/bin $UV_TOOL_DIR $UV_TOOL_BIN_DIR",
		},
		{
			Names: "uvx", Registry: "pypi", Valued: valued, Switches: switches, FetchesNext: "...", Brings: brings,
			Stores: ".local/share/uv/python",
		},
	}
}

func condaPrograms() []Program {
	return []Program{
		{
			Names: "conda mamba micromamba", Valued: "-r --root-prefix -n --name -p --prefix --cwd",
			Resolves: "install, create, update|upgrade, env create|update", Installs: "remove|uninstall",
			Launches: "run", Accounts: "config --add|--append|--prepend|--set|--remove, config set|append|prepend",
			Upkeep: "clean",
			// micromamba aborts on a root that exists and is empty.
			Stores: `.conda/envs .conda/environments.txt .local/share/mamba .local/share/mamba/envs
				$MAMBA_ROOT_PREFIX $MAMBA_ROOT_PREFIX/envs micromamba? miniconda3? anaconda3? miniforge3? mambaforge?`,
		},
		{
			Names: "pixi", Resolves: "install|i, add|a, update, upgrade", Installs: "remove|rm",
			Globals: "global|g install|i|add|update|sync", Fetches: "exec|x", Logins: "auth login|logout",
			UserStores: ".pixi/bin .pixi/envs .pixi/manifests",
		},
	}
}
