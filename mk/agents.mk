# The releases that the agent table was last checked against. Try others with AGENTS='… …@latest'.
AGENTS ?= @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0
AGENTS_DIR := $(CURDIR)/.cache/agents

.PHONY: test-agents

test-agents: build test-packages
	umask 022 && npm install --global --prefix '$(AGENTS_DIR)' --no-audit --no-fund --loglevel=error $(AGENTS)
	ASB_TEST_BINARY=$(CURDIR)/bin/asb ASB_TEST_AGENTS='$(AGENTS_DIR)' \
		$(GO) test -trimpath -tags $(TAGS) -vet=off -count=1 -timeout 30m -v ./test/agents
