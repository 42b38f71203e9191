package known

func python() Toolchain {
	return Toolchain{
		Name: "python",
		Roots: []Root{
			{
				Name: "pyenv", Env: "PYENV_ROOT", Paths: ".pyenv", Hide: "cache versions/*/pip.conf",
				Versions: "versions/*", Pieces: "bin libexec plugins pyenv.d version", Shims: "shims",
			},
			{Name: "pipx", Env: "PIPX_HOME", Paths: ".local/share/pipx .local/pipx", Parts: "venvs shared"},
			{Name: "pip", Paths: ".local/lib"},
		},
		Markers:    "pyvenv.cfg",
		Beside:     "pip.conf",
		Bins:       ".local/bin",
		Activation: "bin/activate bin/postactivate",
		Settings: []Settings{
			{Path: ".python-version"},
			{
				Path:    ".config/pip/pip.conf",
				Format:  PipConf,
				Mirrors: "index-url extra-index-url index find-links",
				Own:     "proxy client-cert cache-dir log", Trusts: "cert", Reads: "find-links", Merges: true,
				Restrictions: "only-binary require-hashes uploaded-prior-to",
				Variables:    "PIP_",
				From: []Source{
					{Path: "/etc/xdg/pip/pip.conf"}, {Path: "/etc/pip.conf"},
					{Path: ".pip/pip.conf", Unless: "PIP_CONFIG_FILE"},
					{Path: ".config/pip/pip.conf", Unless: "PIP_CONFIG_FILE"},
					{Path: "Library/Application Support/pip/pip.conf", Unless: "PIP_CONFIG_FILE"},
					{Env: "VIRTUAL_ENV", Path: "pip.conf", Active: true}, {Env: "PIP_CONFIG_FILE"},
				},
			},
			{
				Path: ".config/pypoetry/config.toml", DarwinPath: "Library/Application Support/pypoetry/config.toml",
				Format: TOML, Own: "cache-dir data-dir http-basic certificates.*.client-cert",
				Trusts:       "certificates.*.cert",
				Restrictions: "solver.min-release-age installer.only-binary", Variables: "POETRY_",
				From: []Source{
					{Env: "POETRY_CONFIG_DIR", Path: "config.toml"}, {Path: ".config/pypoetry/config.toml"},
					{Path: "Library/Application Support/pypoetry/config.toml"},
				},
			},
		},
		Credentials: ".pypirc",
		Hosts:       "pypi.org *.pypi.org www.python.org",
		Downloads:   "files.pythonhosted.org",
		Programs:    pythonPrograms(),
		Manifests:   "pyproject.toml setup.py requirements.txt Pipfile",
		Lockfiles:   "poetry.lock Pipfile.lock pdm.lock pylock.toml",
		Loaders:     "*.egg-info .pdm-python .pdm-build __pypackages__",
		Variables: `PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE PYTHONUTF8 PYTHONHASHSEED
			PIP_DEFAULT_TIMEOUT PIP_DISABLE_PIP_VERSION_CHECK PIP_TRUSTED_HOST PIP_REQUIRE_VIRTUALENV`,
		HostVariables:   "VIRTUAL_ENV PYENV_VERSION",
		MirrorVariables: "PIP_INDEX_URL PIP_EXTRA_INDEX_URL PYTHON_BUILD_MIRROR_URL",
		BundleVariables: "REQUESTS_CA_BUNDLE PIP_CERT",
		Overrides: []Override{
			installTo("", "PYTHONUSERBASE", ".local/bin .local/lib"),
			installTo("bin", "PIPX_BIN_DIR", ".local/bin"),
			installTo("pipx", "PIPX_HOME", ".local/share/pipx/venvs .local/pipx/venvs"),
		},
		Dependencies: []Dependencies{
			{Name: "site-packages", Installed: true},
			{Name: ".venv", Ignored: true, Marks: "pyvenv.cfg conda-meta"},
			{Name: "__pycache__", Ignored: true},
			{Name: "venv", Marks: "pyvenv.cfg conda-meta"},
			{Name: ".tox"},
		},
		Runs:      "setup.py",
		Autoloads: pythonAutoloads(),
	}
}

func uv() Toolchain {
	return Toolchain{
		Name:      "uv",
		Downloads: "releases.astral.sh downloads.python.org",
		Programs:  uvPrograms(),
		Lockfiles: "uv.lock",
		Roots: []Root{
			{Name: "uv", Paths: ".local/share/uv", Parts: "python tools", Versions: "python/* tools/*"},
		},
		Settings: []Settings{
			{
				Path:    ".config/uv/uv.toml",
				Format:  TOML,
				From:    []Source{{Env: "UV_CONFIG_FILE"}, {Path: ".config/uv/uv.toml"}},
				Mirrors: "**.index-url **.extra-index-url **.find-links index.url python-install-mirror",
				Own:     "cache-dir http-proxy https-proxy no-proxy", Reads: "**.find-links",
				Restrictions: `exclude-newer exclude-newer-package no-build no-build-package python-downloads
					require-hashes pip.exclude-newer pip.exclude-newer-package pip.no-build pip.only-binary
					pip.require-hashes`,
				Variables: "UV_",
				Above:     "uv.toml",
			},
		},
		Credentials:     ".local/share/uv/credentials",
		Variables:       "UV_PYTHON UV_NATIVE_TLS",
		OutputVariables: "UV_CACHE_DIR UV_PROJECT_ENVIRONMENT",
		MirrorVariables: "UV_INDEX UV_INDEX_URL UV_DEFAULT_INDEX UV_EXTRA_INDEX_URL UV_PYTHON_INSTALL_MIRROR",
		Overrides: []Override{
			installTo("bin", "UV_TOOL_BIN_DIR", ".local/bin"),
			installTo("bin", "UV_PYTHON_BIN_DIR", ".local/bin"),
			installTo("uv", "UV_TOOL_DIR", ".local/share/uv/tools"),
			{
				Name:      "UV_LINK_MODE",
				Value:     "copy",
				LinuxOnly: true,
				Reason:    "asb sets it: the home and the project are two mounts, so uv would fail to link and warn",
			},
		},
		Autoloads: uvAutoloads(),
	}
}

func conda() Toolchain {
	const mambas = "micromamba miniforge3 mambaforge"
	return Toolchain{
		Name:           "conda",
		Hosts:          "*.anaconda.org *.anaconda.com",
		Programs:       condaPrograms(),
		Manifests:      "pixi.toml",
		Lockfiles:      "pixi.lock",
		Loaders:        ".pixi/envs",
		RootsVariables: "CONDA_SSL_VERIFY MAMBA_SSL_VERIFY",
		Roots: []Root{
			{
				Name:  "conda",
				Env:   "MAMBA_ROOT_PREFIX",
				Paths: "miniconda3 anaconda3 miniforge3 mambaforge micromamba",
				Hide:  ".condarc pkgs",
			},
			{Name: "conda", Paths: ".conda/envs .local/share/mamba/envs", Versions: "*"},
		},
		Markers: "conda-meta", Beside: ".condarc",
		Activation:    "conda-meta/state etc/conda/env_vars.d/* etc/conda/activate.d/* etc/conda/deactivate.d/*",
		Caches:        ".conda/pkgs .mamba/pkgs",
		HostVariables: "CONDA_PREFIX CONDA_DEFAULT_ENV CONDA_EXE",
		Settings: []Settings{
			{
				Path:   ".condarc",
				Format: Condarc,
				From: []Source{
					{Env: "CONDARC"},
					{Path: ".mambarc"},
					{Path: ".condarc"},
					{Path: ".config/conda/.condarc"},
				},
				Mirrors: "channels default_channels channel_alias custom_channels.*", Trusts: "ssl_verify",
				Own: "proxy_servers pkgs_dirs envs_dirs root_prefix client_ssl_cert client_ssl_cert_key",
			},
		},
		Overrides: []Override{{
			Name: "CONDA_ENVS_DIRS", Value: "{home}/.conda/envs", IfReadOnly: mambas,
			Reason: "asb sets it, since mamba's own directory for environments is read-only",
		}, {
			Name: "CONDA_PKGS_DIRS", Value: "{home}/.conda/pkgs", IfReadOnly: mambas,
			Reason: "asb sets it, since mamba fails to lock its own cache, which is hidden",
		}},
	}
}
