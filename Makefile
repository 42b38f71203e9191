GO ?= go
INSTALL_DIR ?= $(HOME)/.local/bin
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
TAGS := seccomp,runc_nocriu,netgo,osusergo
LDFLAGS := -s -w -X main.version=$(VERSION)
LINT_VERSION := v2.15.0
LINT := .cache/golangci-lint-$(LINT_VERSION)/golangci-lint

ifeq ($(shell uname -s),Linux)
STATIC := -linkmode external -extldflags -static
endif

# Debian packages. scripts/need-packages installs the missing ones, or prints the command that does.
BUILD_PACKAGES := gcc libc6-dev pkg-config libseccomp-dev
DEMO_PACKAGES := curl git nodejs npm
TEST_PACKAGES := $(DEMO_PACKAGES) bind9-dnsutils busybox-static default-jdk-headless gh git iproute2 openssh-client procps python3 strace tinyproxy-bin
# Installing these would enable a service, so they are only unpacked. tinyproxy-bin has none.
SERVER_PACKAGES := openssh-server

.PHONY: build demo test race lint check darwin install where clean build-packages test-packages

build: build-packages
	$(GO) build -trimpath -tags $(TAGS) -ldflags '$(LDFLAGS) $(STATIC)' -o bin/asb ./cmd/asb

build-packages:
	@scripts/need-packages $(BUILD_PACKAGES)

test-packages:
	@scripts/need-packages $(TEST_PACKAGES)
	@scripts/unpack-servers .cache/servers $(SERVER_PACKAGES)

demo: build
	@scripts/need-packages $(DEMO_PACKAGES)
	@ASB_TEST_BINARY=$(CURDIR)/bin/asb $(GO) run -trimpath -tags $(TAGS) ./test/demo

test: build test-packages
	ASB_TEST_BINARY=$(CURDIR)/bin/asb $(GO) test -trimpath -tags $(TAGS) -vet=off -count=1 ./...

# The end-to-end tests are left out: the detector would watch them, and not the binary that they run.
# The one test of thousands of connections gives up waiting under the detector. make test runs it.
race: build-packages
	$(GO) test -race -trimpath -tags $(TAGS) -vet=off -count=1 -skip TestConnectionsAreBoundedAndTheirPlacesComeBack \
		$$($(GO) list -tags $(TAGS) -f '{{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}}{{end}}' ./... | grep -Ev '^asb/test(/|$$)')

$(LINT):
	GOBIN=$(CURDIR)/$(@D) $(GO) install -trimpath github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

# What cgo generates names its source by the whole path, so another checkout's must not come from Go's cache.
lint: build-packages $(LINT)
	GOFLAGS=-trimpath CGO_CPPFLAGS=-DCHECKOUT=$$(pwd | cksum | cut -d' ' -f1) $(LINT) run ./...
	$(GO) vet -trimpath -tags $(TAGS) ./...

check: test lint darwin

darwin:
	GOOS=darwin GOARCH=arm64 CGO_ENABLED=0 $(GO) build -trimpath ./...

install: build
	install -d '$(INSTALL_DIR)'
	install -m 755 bin/asb '$(INSTALL_DIR)/asb'

where:
	@echo '$(INSTALL_DIR)/asb'

clean:
	rm -rf bin dist

-include mk/*.mk
