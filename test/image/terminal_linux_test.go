package image

import "testing"

func TestStepIsNotGivenTheUsersTerminal(t *testing.T) {
	w := newWorld(t)
	configure(w, `image: {base: ~/rootfs.tar, setup: ['printf "be""fore\033]52;c;eA==\007after\n"']}`)
	term := w.Terminal(w.Command("sh", "-c", "asb exec -- true < /dev/null | cat"))
	term.Expect("beforeafter")
	term.Wait()
}
