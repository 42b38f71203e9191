package live

import "testing"

func TestHardenedTmp(t *testing.T) {
	w := world(t)
	start(w, "web").OK()
	w.Inside("cp /bin/true /tmp/t && /tmp/t", "--name", "web").Exits(126)
	w.Inside("cp /bin/true $TMPDIR/t && $TMPDIR/t", "--name", "web").OK()
	w.Inside("cp /bin/true /tmp/t && /tmp/t").OK()
	w.Asb("status", "--name", "web").OK().Has("16g", "2048", "seccomp", "landlock")
}

func TestIdentityAndHome(t *testing.T) {
	w := world(t)
	w.Write("~/homes/one/mark", "mine")
	w.Env = append(w.Env, "ASB_UID=1234", "ASB_GID=5678", "ASB_USER=builder", "ASB_HOME="+w.Path("~/homes/one"))
	start(w, "web").OK()
	w.Inside("id -u; id -g; id -un; cat ~/mark; touch made", "--name", "web").OK().Prints("1234\n5678\nbuilder\nmine")
	w.Host("test -O made").OK()
}
