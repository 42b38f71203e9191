package known

// Copiers are the editors and the multiplexers, which put on the clipboard what the user copies in them.
const Copiers = `vi vim nvim view vimdiff vim.basic vim.tiny nano micro hx helix kak emacs emacsclient
	tmux screen zellij byobu`

// Shells are those at which a user types.
const Shells = "sh bash dash ash ksh mksh zsh fish csh tcsh nu elvish xonsh pwsh"
