package image

import (
	"testing"

	"asb/test/network/fixture"
)

func TestAStepThatInstallsCannotUpload(t *testing.T) {
	w := newWorld(t)
	url := "http://github.com:" + fixture.HTTP(t, "127.0.0.1:0", fixture.Hello())
	w.Write("~/rootfs/bin/npm", "#!/bin/sh\nwget -qO /$1-get "+url+"; wget -qO- --post-data x "+url+" > /$1-post; true")
	configure(w, "network: {hosts: {github.com: 127.0.0.1}}\nimage: {base: ~/rootfs, setup: [npm ci, npm publish]}")
	w.Inside("grep -l hello /ci-* /publish-*").OK().Prints("/ci-get\n/publish-get\n/publish-post")
}

func TestTheImagesOwnBundleGainsTheAuthority(t *testing.T) {
	w := newWorld(t)
	const bundle = "/etc/ssl/certs/ca-certificates.crt"
	w.Write("~/rootfs"+bundle, "of the base\n")
	configure(w,
		"image: {base: ~/rootfs, setup: ['echo of the step > "+bundle+".new && mv "+bundle+".new "+bundle+"']}")
	w.Inside("head -n 1 " + bundle + "; grep -c BEGIN " + bundle).OK().Prints("of the step\n1")
	w.Inside("echo new > /new && mv /new " + bundle).OK() // as update-ca-certificates does
	w.Host("! grep -rs BEGIN ~/.local/state/asb/images/trees/*/root/etc").OK()
}
