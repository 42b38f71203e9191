package upgrade

import (
	"os"
	"path/filepath"
	"strings"

	"asb/internal/nofollow"
	"asb/internal/store"
)

// The first release mounted an agent's directories in the home of all commands, where its other
// files lay. Each directory had a flat name, and its own record of what was carried in.

type firstAgent struct {
	name  string
	dirs  string
	files string // outside dirs
}

func firstAgents() []firstAgent {
	return []firstAgent{
		{"claude", ".claude", ".claude.json .claude.json.backup"},
		{"codex", ".codex", ""},
		{"gemini", ".gemini", ""},
		{"aider", ".aider", ".aider.conf.yml .aider.model.settings.yml .aider.model.metadata.json"},
		{"cline", ".cline", ""},
		{"opencode", ".config/opencode .local/share/opencode .cache/opencode", ""},
		{"copilot", ".copilot", ""},
	}
}

// separateAgents gives each agent a home of its own. It does so once for a repository and never
// again, so what a command leaves in the common home later cannot reach an agent.
func separateAgents(state store.Dir, _ []string) error {
	for _, homes := range state.Homes() {
		if info, err := os.Lstat(homes); err != nil || !info.IsDir() || exists(store.HomesFormat(homes)) {
			continue
		}
		for _, a := range firstAgents() {
			if err := a.separate(homes); err != nil {
				return err
			}
		}
		if err := os.WriteFile(store.HomesFormat(homes), nil, 0o600); err != nil {
			return err
		}
	}
	return nil
}

func (a firstAgent) separate(homes string) error {
	const carried = ".asb/carried/"
	own := "agents/" + a.name + "/"
	if !exists(filepath.Join(homes, own)) {
		return nil // it was never started here, so the files are some other command's
	}
	var moves [][2]string
	for dir := range strings.FieldsSeq(a.dirs) {
		moves = append(moves,
			[2]string{own + strings.ReplaceAll(dir, "/", "-"), own + dir},
			[2]string{own + dir + "/.asb/carried", own + carried + dir})
	}
	for file := range strings.FieldsSeq(a.files) {
		for _, path := range []string{carried + file, carried + file + ".login", file} {
			moves = append(moves, [2]string{"home/" + path, own + path})
		}
	}
	for _, m := range moves {
		if err := moveInHomes(homes, m[0], m[1]); err != nil {
			return err
		}
	}
	return nil
}

// moveInHomes follows no link on the way to from, which a sandbox could write. None could write the way to to.
func moveInHomes(homes, from, to string) error {
	from, to = filepath.Join(homes, from), filepath.Join(homes, to)
	nofollow.Unlock(homes, filepath.Dir(from))
	if !exists(from) || exists(to) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	nofollow.Unlock(from, from) // a directory must be writable to get another parent
	return nofollow.Rename(from, to)
}
