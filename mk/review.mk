.PHONY: bench-review
bench-review: build ## Compare the copy of a run and a snapshot with cp -a, and measure its memory
	ASB_TEST_BINARY=$(CURDIR)/bin/asb go test ./test/review -run '^$$' -bench Copy -benchtime 3x -timeout 30m -v
	ASB_TEST_BINARY=$(CURDIR)/bin/asb go test ./test/review -run '^$$' -bench Snapshot -benchtime 3x -timeout 30m -v
	ASB_TEST_BINARY=$(CURDIR)/bin/asb go test ./test/review -run '^$$' -bench LargeFile -benchtime 1x

HISTORIES ?= 10000
BINARY_HISTORIES ?= 100

.PHONY: test-histories
test-histories: build ## Run random histories of commands, edits, kills, undo and apply
	ASB_TEST_BINARY=$(CURDIR)/bin/asb HISTORIES=$(HISTORIES) BINARY_HISTORIES=$(BINARY_HISTORIES) \
		$(GO) test -trimpath -tags $(TAGS) -vet=off -count=1 -timeout 2h ./test/histories
