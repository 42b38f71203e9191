package image

import (
	"io"
	"log"
	"net/http/httptest"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"asb/test/harness"
)

func TestImageReplacesTheSystemAndNothingElse(t *testing.T) {
	w := newWorld(t)
	w.Write(".env", "TOKEN=secret")
	w.Write("~/.ssh/id_ed25519", "secret")
	user := w.Host("id -un").OK().Stdout
	w.Inside("ls /usr/bin/env").OK()
	for _, base := range []string{w.Path("~/rootfs"), w.Path("~/rootfs.tar")} {
		w.Inside("cat /etc/os-release; id -un; touch made", "--image", base).
			OK().
			Prints("ID=tiny\n" + user[:len(user)-1])
		w.Inside("ls /usr/bin/env", "--image", base).Fails().Lacks("asb:")
		w.Inside("cat .env ~/.ssh/id_ed25519", "--image", base).Fails().Lacks("secret")
	}
	if !w.Exists("made") {
		t.Fatal("the project was not written")
	}
}

func TestChangesToTheRootAreThrownAway(t *testing.T) {
	w := newWorld(t)
	w.Env = append(w.Env, "ASB_IMAGE="+w.Path("~/rootfs"))
	const change = "echo ID=changed > /etc/os-release && rm /bin/vi && mkdir /new"
	w.Inside(change + " && cat /etc/os-release").OK().Prints("ID=changed")
	w.Inside("cat /etc/os-release && test -e /bin/vi && test ! -e /new").OK().Prints("ID=tiny").Silent()
	w.Env = append(w.Env, "ASB_READONLY=1")
	w.Inside(change).Fails().Has("Read-only")
	w.Inside("touch made /tmp/made ~/made").OK()
}

// A ramfs stands for the tmpfs of older kernels, on which the image's directories could not be removed.
func TestAnImageIsRefusedWhereItsLayerWouldHalfWork(t *testing.T) {
	w := newWorld(t)
	harness.Need(t, "unshare", "setpriv")
	w.Write("~/inner", `asb exec --image ~/rootfs -- sh -c 'rmdir /root && mkdir /root && echo replaced'`)
	withState := func(mount string) harness.Result {
		return w.Host(`mkdir -p ~/state; XDG_STATE_HOME=~/state unshare -Umc --keep-caps sh -c '` + mount + ` ~/state &&
			exec setpriv --inh-caps=-all --ambient-caps=-all sh ~/inner'`)
	}
	withState("mount --bind ~/state").OK().Prints("replaced")
	withState("mount -t ramfs none").Exits(125).Has("no extended attributes", "state directory")
}

func TestRegistryImageBringsItsVariables(t *testing.T) {
	w := newWorld(t)
	w.Write("~/rootfs/opt/tool/bin/tool", "#!/bin/sh\necho $TOOL_HOME\n")
	w.Host("tar cf ~/rootfs.tar -C ~/rootfs .").OK()
	layer, err := tarball.LayerFromFile(w.Path("~/rootfs.tar"))
	harness.Must(t, err)
	img, err := mutate.AppendLayers(empty.Image, layer)
	harness.Must(t, err)
	img, err = mutate.Config(img, v1.Config{Env: []string{"PATH=/opt/tool/bin:/bin", "TOOL_HOME=/opt/tool"}})
	harness.Must(t, err)
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	ref, err := name.ParseReference(server.Listener.Addr().String() + "/tiny:1")
	harness.Must(t, err)
	harness.Must(t, remote.Write(ref, img))

	w.Asb("exec", "--image", ref.String(), "--", "tool").OK().Prints("/opt/tool").Has("pulling", "layer 1/1")
	server.Close()
	w.Asb("exec", "--image", ref.String(), "--", "tool").OK().Prints("/opt/tool").Silent()
}

func TestBadImageRunsNothingAndLeavesNothing(t *testing.T) {
	w := newWorld(t)
	w.Write("~/.ssh/id_ed25519", "secret")
	w.Host(`head -c 100000 ~/rootfs.tar > cut.tar && touch ../x && tar cPf out.tar ../x && ln -s ~/.ssh swapped`).OK()
	for base, cause := range map[string]string{
		"./cut.tar": "truncated", "./out.tar": "points outside", "./missing": "no such file",
		"./swapped": "could have made", "No Such": "neither a path",
	} {
		w.Inside("touch ran", "--image", base).Exits(125).Has(cause)
	}
	if w.Exists("ran") || trees(w) != 0 {
		t.Fatalf("the command ran, or %d trees are left", trees(w))
	}
}

func TestDryRunMakesNothing(t *testing.T) {
	w := newWorld(t)
	configure(w, "image: {base: ~/rootfs.tar, setup: [touch /made]}")
	w.Asb("exec", "--dry-run", "--", "true").OK()
	w.Asb("build", "--dry-run").OK().Has("touch /made")
	if trees(w) != 0 {
		t.Fatal("an image was made")
	}
}

func TestLongLivedSandboxKeepsItsImageThroughARebuild(t *testing.T) {
	w := newWorld(t)
	configure(w, "image: {base: ~/rootfs.tar, setup: ['cat /proc/sys/kernel/random/uuid > /id']}")
	w.Asb("start").OK()
	defer w.Asb("stop")
	before := w.Inside("cat /id").OK().Stdout
	w.Asb("rebuild").OK()
	w.Asb("sh", "cat", "/id").OK().Has(before)
	w.Inside("cat /id").OK().Lacks(before)
}
