package known

// Editable is the parts of a manifest that an install may change without the user's word: those that
// name packages, and a few that only describe. A change to any other part could be one to a script,
// a hook or a registry.
type Editable struct {
	Format string // .json, .toml or .yaml, with Keys
	Keys   string // dotted
	Lines  string // without a Format: a regular expression for the lines that may come and go
}

// EditableIn returns them for a file of that name. A manifest that has none is code, or no install writes it.
func EditableIn(name string) (Editable, bool) {
	const (
		rubyText  = `("[^"#\\]*"|'[^'\\]*'|:\w+|true|false)`
		rubyValue = `(\w+:\s*|:\w+\s*=>\s*)?(` + rubyText + `|\[(` + rubyText + `(,\s*)?)*\])`
	)
	switch name {
	case "package.json":
		return Editable{Format: ".json", Keys: `dependencies devDependencies optionalDependencies peerDependencies
			peerDependenciesMeta bundleDependencies bundledDependencies overrides resolutions pnpm.overrides
			packageManager catalog catalogs workspaces.catalog workspaces.catalogs
			name version description keywords author license private bin`}, true
	case "deno.json", "deno.jsonc":
		return Editable{Format: ".json", Keys: "imports"}, true
	case "pnpm-workspace.yaml":
		return Editable{Format: ".yaml", Keys: "catalog catalogs overrides"}, true
	case "composer.json":
		return Editable{Format: ".json", Keys: "require require-dev"}, true
	case "pyproject.toml":
		return Editable{Format: ".toml", Keys: `project.dependencies project.optional-dependencies dependency-groups
			tool.uv.sources tool.uv.dev-dependencies tool.uv.workspace.members tool.pdm.dev-dependencies
			tool.poetry.dependencies tool.poetry.dev-dependencies tool.poetry.group tool.poetry.extras
			tool.pixi.dependencies tool.pixi.pypi-dependencies`}, true
	case "Pipfile":
		return Editable{Format: ".toml", Keys: "packages dev-packages requires"}, true
	case "pixi.toml":
		return Editable{Format: ".toml", Keys: "dependencies pypi-dependencies"}, true
	case "Cargo.toml":
		return Editable{Format: ".toml", Keys: `dependencies dev-dependencies build-dependencies features
			workspace.dependencies`}, true
	case "pubspec.yaml":
		return Editable{Format: ".yaml", Keys: "dependencies dev_dependencies"}, true
	case "requirements.txt":
		return Editable{Lines: `#.*|--hash=\S+( \\)?|\w.*`}, true
	case "go.mod":
		const lines = `require \(|\)|(go|toolchain) [\w.]+|(require )?[\w.~/-]+ v[\w.+-]+( // indirect)?`
		return Editable{Lines: lines}, true
	case "Gemfile", "gems.rb":
		return Editable{Lines: `gem ` + rubyValue + `(,\s*` + rubyValue + `)*`}, true
	}
	return Editable{}, false
}
