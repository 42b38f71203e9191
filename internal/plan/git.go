package plan

import (
	"cmp"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"asb/internal/gitfile"
	"asb/internal/host"
)

const gitInside = Inside + "/git"

// Git is what asb watches and brings back of the project's repository. Paths are the host's.
type Git struct {
	Repositories []Repository `json:"repositories"`
	Watched      []string     `json:"watched"` // work trees and git directories in which control files may appear
	Absent       []string     `json:"absent"`  // other paths that would be read-only if they existed
	Record       string       `json:"record"`  // where what appears is moved to
}

// A Repository has a private config, which is made of the files in a directory of the scratch.
type Repository struct {
	WorkTree  string            `json:"workTree"`
	GitDir    string            `json:"gitDir"`
	CommonDir string            `json:"commonDir"`
	Private   string            `json:"private"`
	Files     map[string]string `json:"-"`
	WriteBack bool              `json:"writeBack"` // branch tracking goes to the real config
	Signs     bool              `json:"signs"`     // commits would be signed outside
}

// gitDirs comes before the shares, which may take part of a git directory back.
func (b *builder) gitDirs() error {
	for _, r := range b.facts.Repositories {
		if r.Outside && !b.Root.Building {
			writable := !b.Project.ReadOnly && (b.req.Copy == "" || b.req.GitCopy != "")
			b.mount(Mount{Kind: Bind, Source: cmp.Or(b.req.GitCopy, r.CommonDir), Path: r.CommonDir, Writable: writable, Reason: "the project's git directory"})
		}
	}
	return nil
}

func (b *builder) git() error {
	b.gitSettings()
	if b.Root.Building {
		return nil
	}
	for _, r := range b.facts.Repositories {
		for _, place := range r.Controls {
			b.protect(place, "what git runs, or where it finds it")
		}
		b.siblings(r)
		b.privateConfig(r)
	}
	if len(b.Git.Repositories) > 0 && b.Platform != Darwin {
		b.mount(Mount{Kind: Bind, Source: filepath.Join(b.req.Scratch, "git"), Path: gitInside, Writable: true, Private: true, NoExec: true, Reason: "git's private config"})
	}
	b.Git.Record = filepath.Join(b.facts.State.Project(b.Project.Path), "quarantine")
	for _, dir := range slices.Concat(b.facts.Writable, b.facts.Nested) {
		if b.writesThrough(dir) {
			b.Git.Watched = append(b.Git.Watched, dir)
		}
	}
	return nil
}

// writesThrough reports whether the command can change the host's own path.
func (b *builder) writesThrough(path string) bool {
	m, ok := b.showing(path)
	return ok && m.Writable && m.Source == m.Path
}

func (b *builder) privateConfig(r host.Repository) {
	path := filepath.Join(r.CommonDir, "config")
	if _, ok := b.showing(path); !ok || !r.HasConfig {
		return
	}
	name := strconv.Itoa(len(b.Git.Repositories))
	inside := filepath.Join(gitInside, name)
	b.guard(Guard{Kind: Redirect, Path: path, Target: inside + "/config", Reason: "git's config is a private copy"})
	ignore, attributes := b.hiddenFromGit(r.WorkTree)
	var extra gitfile.Config
	set := func(section, subsection, name, value string) {
		extra = append(extra, gitfile.Entry{Section: section, Subsection: subsection, Name: name, Value: value})
	}
	files := map[string]string{}
	if ignore != "" || r.Ignore != b.facts.GitIgnore {
		files["ignore"], files["attributes"] = r.Ignore+"\n"+ignore, r.Attributes+"\n"+attributes
		set("core", "", "excludesfile", inside+"/ignore")
		set("core", "", "attributesfile", inside+"/attributes")
		// Git reads a hidden file as what the index has, and fails if that is nothing.
		set("filter", "asb-hidden", "clean", "git cat-file blob :0:%f")
		set("filter", "asb-hidden", "smudge", "cat")
		set("filter", "asb-hidden", "required", "true")
	}
	if own, _ := gitfile.ParseConfig(r.Config); len(own.All("commit.gpgsign"))+len(own.All("tag.gpgsign")) > 0 || r.Signs {
		set("commit", "", "gpgsign", "false")
		set("tag", "", "gpgsign", "false")
	}
	for i, key := range []string{"name", "email"} {
		if r.Identity[i] != b.facts.GitConfig.Get("user."+key) {
			set("user", "", key, r.Identity[i])
		}
	}
	if b.req.Copy != "" { // a copy's files have other inodes and change times
		set("core", "", "checkstat", "minimal")
		set("core", "", "trustctime", "false")
	}
	files["config"] = gitfile.Append(r.Config, extra)
	b.Git.Repositories = append(b.Git.Repositories, Repository{
		WorkTree: r.WorkTree, GitDir: r.GitDir, CommonDir: r.CommonDir, Private: filepath.Join(b.req.Scratch, "git", name), Files: files,
		WriteBack: b.writesThrough(path), Signs: r.Signs,
	})
}

// hiddenFromGit returns the ignore rules and attributes for what is hidden in a work tree.
func (b *builder) hiddenFromGit(workTree string) (ignore, attributes string) {
	var ignores, filters strings.Builder
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?", "\r", "?")
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	for _, g := range b.Guards {
		if name, ok := strings.CutPrefix(g.Path, workTree+"/"); ok && g.Kind == Hide {
			pattern := "/" + escape.Replace(name)
			ignores.WriteString(pattern + "\n")
			if len(g.Names) > 0 {
				pattern += "/**"
			}
			filters.WriteString(`"` + quote.Replace(pattern) + "\" filter=asb-hidden -text\n")
		}
	}
	return ignores.String(), filters.String()
}

// siblings shows git the other worktrees' .git files, without which it would prune them.
func (b *builder) siblings(r host.Repository) {
	for _, sibling := range r.Siblings {
		if _, inView := b.showing(sibling.Path); inView {
			continue
		}
		const reason = "keeps git from pruning another worktree"
		if path, private := b.private(sibling.Path); private && b.Platform != Darwin {
			b.Home.Points = append(b.Home.Points, Point{Path: path, File: true})
		} else if _, covered := b.covering(sibling.Path); covered || b.Platform == Darwin || b.Root.Source != "" {
			b.show(host.Place{Path: sibling.Path, Mode: fs.ModePerm}, false, reason)
		} else {
			b.Files = append(b.Files, File{Path: sibling.Path, Content: "gitdir: " + sibling.Target + "\n", Mode: 0o444, Reason: reason})
		}
		b.protectLink(sibling.Target)
	}
	if r.GitDir != r.CommonDir {
		b.protectLink(r.GitDir)
	}
}

// protectLink keeps a worktree's git directory tied to its repository and its work tree.
func (b *builder) protectLink(gitDir string) {
	for _, name := range []string{"commondir", "gitdir"} {
		b.protect(host.Place{Path: filepath.Join(gitDir, name), Exists: true}, "ties a worktree to its repository")
	}
}

func harmlessGitKeys() []string {
	return strings.Fields(`user.name user.email user.useconfigonly author.* committer.* alias.* init.defaultbranch color.* advice.* column.*
		core.autocrlf core.eol core.safecrlf core.editor core.quotepath core.whitespace core.commentchar core.abbrev core.precomposeunicode
		pull.rebase pull.ff push.default push.autosetupremote push.followtags fetch.prune fetch.prunetags merge.conflictstyle merge.ff
		rebase.* rerere.* diff.algorithm diff.renames diff.colormoved diff.mnemonicprefix branch.sort branch.autosetup* tag.sort log.date
		pretty.* format.pretty commit.verbose status.* submodule.recurse protocol.version protocol.*.allow filter.lfs.* url.*.insteadof url.*.pushinsteadof`)
}

func (b *builder) gitSettings() {
	keys := harmlessGitKeys()
	carried := b.facts.GitConfig.Where(func(e gitfile.Entry) bool {
		if e.Section == "url" && (hasCredentials(e.Subsection) || hasCredentials(e.Value)) {
			return false
		}
		return matchesAny(keys, e.Kind()) || e.Subsection == "lfs" && matchesAny(keys, e.Key())
	})
	b.seed(".gitconfig", carried.String(), "your git identity and aliases")
	ignore := b.facts.GitIgnore
	// With no private config to say it in, hidden files are ignored in any repository.
	if b.Platform == Darwin || !slices.ContainsFunc(b.facts.Repositories, func(r host.Repository) bool { return r.WorkTree == b.Project.Path }) {
		if hidden, _ := b.hiddenFromGit(b.Project.Path); hidden != "" {
			ignore += "\n" + hidden
		}
	}
	b.seed(".config/git/ignore", ignore, "your git ignore rules")
}
