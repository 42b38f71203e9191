.PHONY: test-image

# make test-image installs a package in a Debian image. It needs the network.
test-image: build
	@scripts/need-packages mmdebstrap
	test/image/debian.sh bin/asb
