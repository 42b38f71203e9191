package uploads

import "testing"

func TestAnAgentPushesFromEveryKindOfProject(t *testing.T) {
	n := newGitHub(t)
	project := n.Project
	push := func(branch string) string { return "git push -q origin HEAD:refs/heads/" + branch }
	n.Host("mkdir sub; git worktree add -q ../linked").OK()
	n.Asb("run", "--", "claude", push("copy")).OK()
	n.agent(push("größe") + " $(seq -f HEAD:refs/heads/many/%g 200)").OK()
	for _, dir := range []string{"project/sub", "linked"} {
		n.Project = n.Path("~/" + dir)
		n.agent(push("from/" + dir)).OK()
	}
	n.Project = project
	n.configure("mode: proxy", "")
	n.agent(push("proxied")).OK()
	n.agent(push("MAIN")).Fails().Has("the default branch")
	n.Host("mv ~/project ~/moved").OK()
	n.Project = n.Path("~/moved")
	n.agent(push("moved")).OK()
	n.Host("git -C ../../repo.git branch | wc -l").Prints("207")
}

func TestARemoteThatASandboxAboveTheProjectWroteDoesNotCount(t *testing.T) {
	n := newInternet(t)
	n.Host("git init -q app && git -C app remote add origin https://github.com/me/app").OK()
	n.Host("cd app && asb exec --dry-run -- true").OK().Has("github.com/me/app")
	n.Inside("git -C app remote set-url origin https://github.com/them/other").OK()
	n.Host("cd app && asb exec --dry-run -- true").OK().Lacks("github.com/them/other")
}

func TestPushToIsChecked(t *testing.T) {
	n := newInternet(t)
	for _, bad := range []string{"me/app", "github.com", "github.com/me/*", "github.com/me/../app", ""} {
		n.Asb("--push-to", bad, "true").Exits(125).Has("HOST/OWNER/REPO")
	}
	n.Asb("exec", "--dry-run", "--push-to", "https://GitHub.com/Me/App.git/", "true").OK().Has(" github.com/me/app\n")
}

func TestALargeUploadIsRefusedAtOnceAndSaysWhy(t *testing.T) {
	n := newInternet(t)
	const upload = "head -c 50000000 /dev/zero | curl -sS -T - https://github.com/a "
	n.Inside(upload + "--http1.1").OK().Has("asb: blocked")
	n.Inside(upload + "--http2").OK().Has("asb: blocked")
}
