package known

// Terminal is readline, the editors, the pagers and the debuggers. Their files are programs, so
// they are carried whole, but for what looks like a key.
func Terminal() Toolchain {
	return Toolchain{
		Name: "terminal",
		Roots: []Root{
			{Name: "vim", Paths: ".vim", Parts: "autoload bundle colors ftplugin indent pack plugged syntax"},
		},
		Settings: []Settings{
			{Path: ".inputrc", From: []Source{{Env: "INPUTRC"}, {Path: ".inputrc"}}},
			{Path: ".editrc"},
			{Path: ".vimrc"},
			{Path: ".vim/vimrc"},
			{Path: ".nanorc"},
			{Path: ".config/nano/nanorc"},
			{Path: ".config/helix/config.toml"},
			{Path: ".lesskey"},
			{Path: ".config/lesskey"},
			{Path: ".config/bat/config"},
			{Path: ".gdbinit"},
			{Path: ".config/gdb/gdbinit"},
			{Path: ".lldbinit"},
			{Path: ".pdbrc"},
		},
		Variables: "LESSCHARSET LESS_TERMCAP_* MANWIDTH BAT_THEME BAT_STYLE",
	}
}

// StartupFiles are carried in under shell.startup_files.
const StartupFiles = `.profile .bash_profile .bash_login .bashrc .bash_aliases .zshenv .zprofile .zshrc .zlogin
	.p10k.zsh .config/zsh/.zshrc .config/fish/config.fish .config/starship.toml`

// A StartupDir is shown read-only under shell.startup_files.
type StartupDir struct {
	Path string
	Own  string // patterns of the files in it that the user writes, and so may have put a key in
}

// StartupDirs returns the directories from which start-up files load more.
func StartupDirs() []StartupDir {
	return []StartupDir{
		{".bashrc.d", "*"},
		{".oh-my-zsh", "custom/*.zsh"},
		{".config/fish/conf.d", "*"},
		{".config/fish/functions", "*"},
		{".config/nvim", "init.* lua/*.lua lua/*/*.lua lua/*/*/*.lua"},
	}
}
