package launch

import (
	"sync/atomic"

	"asb/internal/hint"
	"asb/internal/sandbox"
)

// postingUser is the User of a long-lived sandbox, who has left once it has started.
type postingUser struct {
	User
	launch *Launch
	left   atomic.Bool
}

func (u *postingUser) Notice(n hint.Notice) {
	if u.left.Load() {
		sandbox.Remote{State: u.launch.State, Name: u.launch.Name}.Post(u.launch.Project.Path, n)
	}
	u.User.Notice(n)
}

// Serve is InPlace for the copy of asb that stays in the background. Its notices wait for TellUnread.
func (l *Launch) Serve(argv []string) (int, error) {
	user, started := &postingUser{User: l.User, launch: l}, l.Started
	l.User = user
	l.Started = func() {
		user.left.Store(true)
		started()
	}
	return l.InPlace(argv)
}
