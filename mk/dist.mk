# make dist [VERSION=v1.2.3] [RELEASE_KEY=key.pem] [PLATFORMS=...], on Debian or Ubuntu.
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64
DIST ?= dist
RELEASE_KEY ?=

# The last 32 bytes of an Ed25519 key's DER form are the key itself.
PUBLIC_KEY = $(if $(RELEASE_KEY),$(shell openssl pkey -in '$(RELEASE_KEY)' -pubout -outform DER | tail -c 32 | base64))
STAGE = $(DIST)/stage
DIST_BUILD = $(GO) build -trimpath -tags $(TAGS) -o $@ -ldflags '$(LDFLAGS) -X main.releaseKey=$(PUBLIC_KEY) $(1)' ./cmd/asb

.PHONY: dist dist-start test-install

dist: $(PLATFORMS:%=$(STAGE)/%/asb)
	$(GO) test -trimpath -tags $(TAGS) -count=1 ./cmd/asb -run '^TestManual$$' -share '$(abspath $(STAGE))/share'
	GO='$(GO)' packaging/licenses.sh $(TAGS) $(PLATFORMS) >$(STAGE)/THIRD_PARTY_LICENSES
	RELEASE_KEY='$(abspath $(RELEASE_KEY))' packaging/release.sh '$(DIST)' '$(VERSION)' $(PLATFORMS)

dist-start: build-packages
	@scripts/need-packages npm openssl xz-utils
	$(if $(RELEASE_KEY),openssl pkey -in '$(RELEASE_KEY)' -noout -text_pub | grep -q ED25519)
	rm -rf $(STAGE) $(DIST)/asb[-_]* $(DIST)/manifest.json* $(DIST)/SHA256SUMS

$(STAGE)/darwin-%/asb: dist-start
	GOOS=darwin GOARCH=$* CGO_ENABLED=0 $(DIST_BUILD)

$(STAGE)/linux-%/asb: dist-start
	GO='$(GO)' packaging/cross.sh $* $(call DIST_BUILD,$(STATIC))

# Installs asb in each way, as root in a mount namespace of its own, and uses it as an ordinary user.
test-install:
	@scripts/need-packages busybox-static git iproute2
	$(MAKE) dist DIST=.cache/test-install PLATFORMS=linux-$$($(GO) env GOARCH)
	test/install/run.sh .cache/test-install
