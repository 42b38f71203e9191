# Real package managers, outside and inside in turn. npm and Go are the machine's own.
ECOSYSTEM_QUICK := pnpm10:pnpm@10.34.10
ECOSYSTEM_NPM := pnpm11:pnpm@11.29.1 pnpm12:pnpm@12.30.1 yarn1:yarn@1.22.22 yarn4:@yarnpkg/cli-dist@4.19.0 bun:bun@1.5.0
ECOSYSTEM_NODE := node24:nodejs=24.16.0
ECOSYSTEM_CONDA := $(ECOSYSTEM_NODE) uv:uv=0.12.21 micromamba:micromamba=2.9.0 rust:rust=1.96.0
ECOSYSTEM_DIR := $(CURDIR)/.cache/ecosystem
PROVIDE := test/ecosystem/provide.sh '$(ECOSYSTEM_DIR)'

.PHONY: ecosystem-quick-tools ecosystem-tools test-ecosystem test-week test-real-registry

test cover: ecosystem-quick-tools

ecosystem-quick-tools: test-packages
	@scripts/need-packages python3-pip python3-venv
	@$(PROVIDE) npm $(ECOSYSTEM_QUICK)
	@umask 022 && cd / && GOCACHE='$(ECOSYSTEM_DIR)/gocache' GOFLAGS= $(GO) build runtime # spares each test the same work

ecosystem-tools: ecosystem-quick-tools
	@scripts/need-packages bzip2 maven ruby-bundler
	@$(PROVIDE) npm $(ECOSYSTEM_NPM)
	@$(PROVIDE) conda $(ECOSYSTEM_CONDA)

test-ecosystem: build ecosystem-tools
	ASB_TEST_BINARY=$(CURDIR)/bin/asb ASB_TEST_ECOSYSTEM=all \
		$(GO) test -trimpath -tags $(TAGS) -vet=off -count=1 -timeout 30m -v ./test/ecosystem

# A week of work with the shims on, against the same week without asb.
test-week: build ecosystem-tools
	ASB_TEST_BINARY=$(CURDIR)/bin/asb ASB_TEST_WEEK=1 \
		$(GO) test -trimpath -tags $(TAGS) -vet=off -count=1 -timeout 20m -v -run AWeek ./test/ecosystem

# The one test that uses the network.
test-real-registry: build ecosystem-quick-tools
	@$(PROVIDE) conda $(ECOSYSTEM_NODE)
	test/ecosystem/real.sh bin/asb '$(ECOSYSTEM_DIR)'
