package git

import (
	"path"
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
	switch e.Name {
	case "fsmonitor", "editor", "pager", "askpass", "gitproxy", "helper", "program", "clean", "smudge", "process",
		"textconv", "driver", "external", "difffilter", "uploadpack", "receivepack", "packobjectshook",
		"recentobjectshook", "smtpserver", "tunnel":
		return true
	}
	return strings.HasSuffix(e.Name, "cmd") || strings.HasSuffix(e.Name, "command")
}

// IsHooksPath reports whether the entry names the directory of hooks.
func (e Entry) IsHooksPath() bool {
	return e.Section == "core" && e.Subsection == "" && e.Name == "hookspath"
}

// NamesCode reports whether the entry is a command, or names the directory of hooks.
func (e Entry) NamesCode() bool { return e.Runs() || e.IsHooksPath() }

// Inert reports whether the entry is known to run nothing and to name no file that git would obey
// or write. A remote's name may become an argument, so it must not pass for an option.
func (e Entry) Inert() bool {
	if strings.HasPrefix(e.Subsection, "-") || e.Runs() {
		return false
	}
	switch e.Section {
	case "push", "user", "author", "committer", "color", "advice", "column", "index", "status", "log", "rerere",
		"feature":
		return true
	}
	switch e.Kind() {
	case "remote.*.url", "remote.*.pushurl", "submodule.*.url", "extensions.partialclone", "remote.pushdefault":
		scheme, _, _ := strings.Cut(e.Value, "/")
		return !strings.Contains(scheme, "::") && !strings.HasPrefix(e.Value, "-")
	case "extensions.refstorage": // it can also be a URI, which says where the refs are written
		return !strings.Contains(e.Value, ":")
	case "submodule.*.gitdir":
		return strings.HasPrefix(e.Value, ".git/modules/") && path.Clean(e.Value) == e.Value
	case "core.repositoryformatversion", "core.filemode", "core.bare", "core.logallrefupdates", "core.ignorecase",
		"core.precomposeunicode", "core.symlinks", "core.autocrlf", "core.eol", "core.safecrlf", "core.longpaths",
		"core.quotepath", "core.sparsecheckout", "core.sparsecheckoutcone", "core.splitindex", "core.untrackedcache",
		"core.commitgraph", "core.multipackindex", "core.compression",
		"extensions.objectformat", "extensions.worktreeconfig", "extensions.relativeworktrees",
		"extensions.submodulepathconfig",
		"remote.*.fetch", "remote.*.push", "remote.*.tagopt", "remote.*.mirror", "remote.*.prune", "remote.*.promisor",
		"remote.*.partialclonefilter", "remote.*.gh-resolved",
		"submodule.active", "submodule.*.active", "submodule.*.branch",
		"commit.gpgsign", "commit.verbose", "tag.gpgsign", "gpg.format",
		"gc.auto", "gc.autodetach", "maintenance.auto", "maintenance.autodetach", "init.defaultbranch",
		"lfs.repositoryformatversion", "lfs.*.access", "lfs.*.locksverify",
		"branch.*.vscode-merge-base", "branch.*.description",
		"pull.rebase", "pull.ff", "fetch.prune", "fetch.prunetags", "merge.ff", "merge.conflictstyle",
		"rebase.autostash", "rebase.autosquash", "diff.algorithm", "diff.renames", "protocol.version":
		return true
	}
	return false
}

// Programs returns the paths that the entry's command may run: each word with a slash, and what an
// interpreter is given. A relative one is taken from the work tree. A variable or a substitution at
// the start of a path is taken for each of the work tree, gitDir and home.
func (e Entry) Programs(gitDir, home string) []string {
	if !e.Runs() {
		return nil
	}
	command := strings.TrimPrefix(strings.TrimPrefix(e.Value, "!"), Optional)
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
		case slash, interpreted && word != "":
			paths = append(paths, word)
		}
		interpreted = isInterpreter(word)
	}
	return paths
}

func isInterpreter(word string) bool {
	switch strings.TrimRight(path.Base(word), "0123456789.") {
	case "sh", "bash", "dash", "zsh", "source", "python", "perl", "ruby", "node", "bun", "php", "lua":
		return true
	}
	return word == "."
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

// HookNames returns the hooks that git runs. Those of a server run on a push from another clone.
func HookNames() []string {
	return []string{
		"applypatch-msg", "pre-applypatch", "post-applypatch", "pre-commit", "pre-merge-commit", "prepare-commit-msg",
		"commit-msg", "post-commit", "pre-rebase", "post-checkout", "post-merge", "pre-push", "reference-transaction",
		"pre-auto-gc", "post-rewrite", "post-index-change", "sendemail-validate",
		"pre-receive", "update", "proc-receive", "post-receive", "post-update", "push-to-checkout",
		"p4-changelist", "p4-prepare-changelist", "p4-post-changelist", "p4-pre-submit",
	}
}

// RunsOnReading reports whether git runs the hook for status, diff or fetch, which a user runs
// before having read what changed.
func RunsOnReading(hook string) bool {
	hook = strings.ToLower(hook)
	return hook == "post-index-change" || hook == "reference-transaction" || hook == "pre-auto-gc"
}

// Includes reports whether the entry names a further config file.
func (e Entry) Includes() bool {
	return e.Value != "" && (e.Kind() == "include.path" || e.Kind() == "includeif.*.path")
}
