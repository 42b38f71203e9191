package plan

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/host"
)

func (b *builder) tools() error {
	if b.Root.Source != "" {
		return nil
	}
	tools := slices.Clone(b.facts.Tools)
	slices.SortStableFunc(tools, func(x, y host.Tool) int { return cmp.Compare(x.Path, y.Path) })
	for _, tool := range tools {
		b.reveal(tool.Place, "a tool ("+tool.Name+")")
		for _, path := range tool.Hidden {
			if !b.facts.Shown(path) {
				b.hide(path, "credentials or a cache of "+tool.Name, showFlag(path))
			}
		}
	}
	return nil
}

// toolVariables tells tools where they are, and sends their installs to the private home.
func (b *builder) toolVariables() error {
	if b.Root.Building {
		return nil
	}
	moved := b.User.Home != b.facts.User.RealHome.Path || b.facts.Env["XDG_DATA_HOME"] != ""
	for _, tool := range b.facts.Tools {
		if value := b.facts.Env[tool.Env]; tool.Env != "" && b.Root.Source == "" && (value != "" || moved) {
			b.pass(tool.Env, cmp.Or(value, tool.Path), "it says where "+tool.Name+" is")
		}
	}
	prefix := filepath.Join(b.homeVariable(), privatePrefix)
	for _, install := range []struct{ usual, variable, dir string }{
		{"go/bin", "GOBIN", "bin"},
		{".cargo/bin", "CARGO_INSTALL_ROOT", ""},
		{".local/bin .local/lib", "PYTHONUSERBASE", ""},
		{".local/bin", "PIPX_BIN_DIR", "bin"},
		{".local/share/pipx/venvs .local/pipx/venvs", "PIPX_HOME", "pipx"},
		{".local/bin", "UV_TOOL_BIN_DIR", "bin"},
		{".local/share/uv/tools", "UV_TOOL_DIR", "uv"},
		{".bun/bin", "BUN_INSTALL_BIN", "bin"},
		{".bun/install/global", "BUN_INSTALL_GLOBAL_DIR", "bun"},
		{".local/share/pnpm", "npm_config_store_dir", "pnpm-store"},
		{".local/share/pnpm", "pnpm_config_store_dir", "pnpm-store"},
	} {
		if slices.ContainsFunc(strings.Fields(install.usual), b.readOnlyInHome) {
			b.pass(install.variable, filepath.Join(prefix, install.dir), "asb sets it, since the usual place for installs is read-only")
		}
	}
	if _, ok := b.Getenv("PYTHONUSERBASE"); ok {
		for _, site := range b.facts.PythonSites {
			b.seed(filepath.Join(privatePrefix, "lib", filepath.Base(filepath.Dir(site)), "site-packages/asb.pth"), site+"\n", "keeps your own Python packages in reach")
		}
	}
	if b.Platform == Linux {
		b.pass("UV_LINK_MODE", "copy", "asb sets it: the home and the project are two mounts, so uv would fail to link and warn")
	}
	if b.readOnlyInHome(".local/share/mise") {
		b.pass("MISE_TRUSTED_CONFIG_PATHS", b.Project.Path, "asb sets it: the sandbox is what confines the project")
	}
	return nil
}

func (b *builder) readOnlyInHome(path string) bool {
	path = b.inHome(path)
	if m, ok := b.covering(path); ok && !m.Writable {
		return true
	}
	return slices.ContainsFunc(b.links, func(l host.Link) bool { return filepath.Join(l.Path, l.Rest) == path })
}
