# make bench measures asb beside its peers. ROWS picks some: make bench ROWS='Start|Stream'
ROWS ?= .
BENCH_PEERS := .cache/peers
CODEX_VERSION := 0.177.3
SRT_VERSION := 0.0.84
PEERS_STAMP := $(BENCH_PEERS)/codex-$(CODEX_VERSION)-srt-$(SRT_VERSION)

.PHONY: bench bench-packages

bench-packages:
	@scripts/need-packages bubblewrap git nodejs npm passt ripgrep socat time

$(PEERS_STAMP): | bench-packages
	mkdir -p $(@D)
	npm install --prefix $(@D) --no-audit --no-fund --ignore-scripts \
		@openai/codex@$(CODEX_VERSION) @anthropic-ai/sandbox-runtime@$(SRT_VERSION)
	touch $@

$(BENCH_PEERS)/lockfile: | bench-packages
	test/bench/lockfile.sh $(CURDIR)/$@

# The last release, built from this repository's history.
RELEASED := 7fc3351
$(BENCH_PEERS)/released-asb:
	mkdir -p $(@D)/released
	git archive $(RELEASED) | tar -x -C $(@D)/released
	$(MAKE) -C $(@D)/released build
	mv $(@D)/released/bin/asb $@
	rm -rf $(@D)/released

bench: build bench-packages $(PEERS_STAMP) $(BENCH_PEERS)/lockfile $(BENCH_PEERS)/released-asb
	@echo "$$(uname -srm), $$(nproc) CPUs,$$(sed -n '/^model name/{s/.*://p;q}' /proc/cpuinfo), load $$(cut -d' ' -f1 /proc/loadavg)"
	@echo "$$(bwrap --version), codex $(CODEX_VERSION), sandbox-runtime $(SRT_VERSION) on Node $$(node --version)"
	@cd test/bench && ASB_TEST_BINARY=$(CURDIR)/bin/asb ASB_BENCH_PEERS=$(CURDIR)/$(BENCH_PEERS) \
		$(GO) test -trimpath -tags $(TAGS),bench -vet=off -count=1 -timeout 1h -run '$(ROWS)'
