package git

import (
	"testing"

	"asb/test/harness"
)

// linked returns a world whose project is a linked worktree.
func linked(t *testing.T) *harness.World {
	w := repository(t)
	w.Host("git worktree add -q ../linked").OK()
	w.Project = w.Path("~/linked")
	return w
}

func TestJoinedSnapshotKeepsNothingThatIsHidden(t *testing.T) {
	w := linked(t)
	w.Write("notes", "hidden words")
	w.Write("flagged", "hidden words")
	w.Write("open", "plain words")
	w.Asb("block-path", "--local", "notes").OK()
	w.Asb("start", "--name", "box", "--hide", "flagged").OK()
	t.Cleanup(func() { w.Asb("stop", "--name", "box") })
	w.Inside("echo two >> file; cat notes", "--name", "box", "--snapshot").Has("asb undo").Lacks("hidden words")
	w.Host("grep -r 'plain words' ~/.local/state/asb").OK()
	w.Host("grep -r 'hidden words' ~/.local/state/asb").Fails()
}

func TestDoctorReadsTheLocalLayerOfAWorktree(t *testing.T) {
	w := linked(t)
	w.Asb("block-path", "--local", "notes").OK()
	w.Asb("doctor").Lacks("nonsense")
	w.Host("echo 'nonsense: 1' >> $(ls ~/.config/asb/projects/*.yaml)").OK()
	w.Asb("doctor").Has("nonsense")
}

func TestProjectInADirectoryNamedWorktrees(t *testing.T) {
	w := repository(t)
	w.Host("echo out.log >> .git/info/exclude && cp -a . ~/worktrees").OK()
	w.Project = w.Path("~/worktrees")
	w.Asb("run", "--", "sh", "-c", "echo two >> file; echo x > out.log").OK()
	w.Asb("diff", "--name-status").OK().Prints("M\tfile")
}
