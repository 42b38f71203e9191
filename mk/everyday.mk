# Everyday commands of real tools, outside and inside, in a home with settings of its own.
.PHONY: test-everyday

test-everyday: build ecosystem-tools
	@scripts/need-packages jq sqlite3 zip
	ASB_TEST_BINARY=$(CURDIR)/bin/asb ASB_TEST_EVERYDAY=1 \
		$(GO) test -trimpath -tags $(TAGS) -vet=off -count=1 -timeout 30m -v -run Everyday ./test/ecosystem
