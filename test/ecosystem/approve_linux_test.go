package ecosystem

import "testing"

// These ship with builds refused until they are approved, and say so with status 1.
func TestAnUnapprovedBuildLosesNoInstall(t *testing.T) {
	for _, name := range []string{"pnpm11", "pnpm12"} {
		t.Run(name, func(t *testing.T) {
			s := newShopper(t, name)
			publishToNpm(s.mirror)
			for _, pnpm := range []string{"pnpm", "asb pnpm"} {
				s.startOver()
				s.Write("pnpm-workspace.yaml", "updateNotifier: false\n")
				s.Host(pnpm + " add dep0").Exits(1).Has("ERR_PNPM_IGNORED_BUILDS")
				s.Host("grep -q dep0 package.json && cd node_modules/dep0 && test ! -e built.json").OK()
				s.Host(pnpm + " add missing").Exits(1)
				s.Host(pnpm + " approve-builds --all").OK()
				s.Host(`node -p 'require("dep0")'`).OK().Has("dep0")
			}
			s.Host("asb accept --yes pnpm-workspace.yaml").OK()
			s.Host("asb pnpm install --force && node -p 'require(`dep0`)'").OK().Has("dep0")
		})
	}
}
