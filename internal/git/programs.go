package git

import (
	"path"
	"slices"
	"strings"
)

// Runs reports whether the entry's value is a command that git runs.
func (e Entry) Runs() bool {
	switch e.Section {
	case "alias", "submodule":
		return strings.HasPrefix(e.Value, "!")
	case "pager":
		return true
	case "difftool", "mergetool", "browser", "man", "lfs":
		return e.Name == "path" || e.Name == "cmd"
	}
	return strings.HasSuffix(e.Name, "cmd") || strings.HasSuffix(e.Name, "command") ||
		slices.Contains(strings.Fields(`fsmonitor
		editor pager askpass gitproxy helper program clean smudge process textconv driver external difffilter uploadpack receivepack
		packobjectshook recentobjectshook smtpserver tunnel`), e.Name)
}

// Inert reports whether the entry is known to run nothing and to name no file that git would obey
// or write. A remote's name may become an argument, so it must not pass for an option.
func (e Entry) Inert() bool {
	switch kind := e.Kind(); {
	case strings.HasPrefix(e.Subsection, "-") || e.Runs():
		return false
	case kind == "remote.*.url" || kind == "remote.*.pushurl" || kind == "submodule.*.url" || kind == "extensions.partialclone" || kind == "remote.pushdefault":
		return !strings.Contains(strings.SplitN(e.Value, "/", 2)[0], "::") && !strings.HasPrefix(e.Value, "-")
	case slices.Contains(strings.Fields("push user author committer color advice column index status log rerere feature"), e.Section):
		return true
	}
	return slices.Contains(
		strings.Fields(`core.repositoryformatversion core.filemode core.bare core.logallrefupdates core.ignorecase
		core.precomposeunicode core.symlinks core.autocrlf core.eol core.safecrlf core.longpaths core.quotepath core.sparsecheckout
		core.sparsecheckoutcone core.splitindex core.untrackedcache core.commitgraph core.multipackindex core.compression
		extensions.objectformat extensions.refstorage extensions.worktreeconfig extensions.relativeworktrees remote.*.fetch remote.*.push
		remote.*.tagopt remote.*.mirror remote.*.prune remote.*.promisor remote.*.partialclonefilter remote.*.gh-resolved submodule.active
		submodule.*.active submodule.*.branch commit.gpgsign commit.verbose tag.gpgsign gpg.format gc.auto gc.autodetach maintenance.auto
		maintenance.autodetach init.defaultbranch lfs.repositoryformatversion lfs.*.access lfs.*.locksverify branch.*.vscode-merge-base
		branch.*.description pull.rebase pull.ff fetch.prune fetch.prunetags merge.ff merge.conflictstyle rebase.autostash
		rebase.autosquash diff.algorithm diff.renames protocol.version`),
		e.Kind(),
	)
}

// Programs returns the paths that the entry's command may run: each word with a slash, and what an
// interpreter is given. A relative one is taken from the work tree. A variable or a substitution at
// the start of a path is taken for each of the work tree, gitDir and home.
func (e Entry) Programs(gitDir, home string) []string {
	if !e.Runs() {
		return nil
	}
	command := strings.TrimPrefix(e.Value, "!")
	words := shellWords(command)
	if strings.Contains(command, " ") && strings.Contains(command, "/") {
		words = append(words, command) // some keys take a path, not a command
	}
	var paths []string
	interpreted := false
	for _, word := range words {
		if _, value, found := strings.Cut(word, "="); found {
			word = value
		}
		expansion := strings.LastIndexAny(word, "$`)}")
		_, rest, slash := strings.Cut(word[max(expansion, 0):], "/")
		switch {
		case strings.HasPrefix(word, "-"):
			continue
		case strings.HasPrefix(word, "$HOME/") || strings.HasPrefix(word, "${HOME}/"):
			paths = append(paths, path.Join(home, rest))
		case slash && expansion >= 0:
			paths = append(paths, rest, path.Join(gitDir, rest), path.Join(home, rest))
		case slash && word[0] == '~':
			paths = append(paths, path.Join(home, rest), path.Join(path.Dir(home), word[1:]))
		case slash || interpreted && word != "":
			paths = append(paths, word)
		}
		interpreted = slices.Contains(
			strings.Fields("sh bash dash zsh source python perl ruby node bun php lua"),
			strings.TrimRight(path.Base(word), "0123456789."),
		) ||
			word == "."
	}
	return paths
}

// shellWords splits a command as a shell would, roughly. A quoted word may itself be a command, as
// after sh -c, so its words follow it.
func shellWords(command string) (words []string) {
	var word []byte
	var quote byte
	for i := 0; i <= len(command); i++ {
		c := (command[i:min(i+1, len(command))] + " ")[0]
		switch {
		case c == '\\' && quote != '\'' && i+1 < len(command):
			i++
			word = append(word, command[i])
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote != 0 && c == quote:
			quote = 0
		case i < len(command) && (quote != 0 || strings.IndexByte(" \t\n;&|<>(", c) < 0):
			word = append(word, c)
		case len(word) > 0:
			words = append(words, strings.TrimRight(string(word), ")`"))
			if len(word) < len(command) && strings.Contains(string(word), " ") {
				words = append(words, shellWords(string(word))...)
			}
			word = nil
		}
	}
	return words
}

// MaxHooks is the most files in a hooks directory of which a sandbox gets a private copy.
const MaxHooks = 256

// HookNames returns the hooks that git runs in a repository that is no server.
func HookNames() []string {
	return strings.Fields(
		`applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg commit-msg
		post-commit pre-rebase post-checkout post-merge pre-push reference-transaction pre-auto-gc post-rewrite post-index-change`,
	)
}

// RunsOnReading reports whether git runs the hook for status, diff or fetch, which a user runs
// before having read what changed.
func RunsOnReading(hook string) bool {
	return slices.Contains([]string{"post-index-change", "reference-transaction", "pre-auto-gc"}, strings.ToLower(hook))
}

// Includes reports whether the entry names a further config file.
func (e Entry) Includes() bool {
	return e.Value != "" && (e.Kind() == "include.path" || e.Kind() == "includeif.*.path")
}
