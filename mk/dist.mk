# make dist [VERSION=v1.2.3] [RELEASE_KEY=key.pem] [PLATFORMS=...], on Debian or Ubuntu.
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64
DIST ?= dist
RELEASE_KEY ?=

# The last 32 bytes of an Ed25519 key's DER form are the key itself.
PUBLIC_KEY = $(if $(RELEASE_KEY),$(shell openssl pkey -in '$(RELEASE_KEY)' -pubout -outform DER | tail -c 32 | base64))
STAGE = $(DIST)/stage
DIST_BUILD = $(GO) build -trimpath -tags $(TAGS) -o $@ -ldflags '$(LDFLAGS) -X main.releaseKey=$(PUBLIC_KEY) $(1)' ./cmd/asb

.PHONY: dist dist-start test-install trial-release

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

# Builds a release with a throw-away key, an older asb that trusts the key, and an installation
# from a fresh clone. The tests then install and use each as an ordinary user.
TRIAL := $(CURDIR)/.cache/test-install
test-install: RELEASE_KEY = $(TRIAL)/key.pem
test-install: build test-packages
	rm -rf '$(TRIAL)' && mkdir -p '$(TRIAL)'
	openssl genpkey -algorithm ed25519 -out '$(RELEASE_KEY)'
	$(MAKE) trial-release RELEASE_KEY='$(RELEASE_KEY)' DIST='$(TRIAL)/dist' VERSION=v2.0.0 PLATFORMS=linux-$$($(GO) env GOARCH)
	git clone -q 'file://$(CURDIR)' '$(TRIAL)/clone'
	$(MAKE) -C '$(TRIAL)/clone' install INSTALL_DIR='$(TRIAL)/dist/from-clone'
	rm -rf '$(TRIAL)/clone'
	ASB_TEST_BINARY='$(CURDIR)/bin/asb' ASB_TEST_DIST='$(TRIAL)/dist' $(GO) test -trimpath -tags $(TAGS),dist -count=1 -v ./test/install

trial-release: dist
	$(GO) build -trimpath -tags $(TAGS) -o '$(DIST)/older/asb' -ldflags '-s -X main.version=v1.0.0 -X main.releaseKey=$(PUBLIC_KEY) $(STATIC)' ./cmd/asb
