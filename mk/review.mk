.PHONY: bench-review
bench-review: build ## Compare asb run's copy with cp -a, and measure its memory
	ASB_TEST_BINARY=$(CURDIR)/bin/asb go test ./test/review -run '^$$' -bench Copy -benchtime 3x -timeout 30m -v
	ASB_TEST_BINARY=$(CURDIR)/bin/asb go test ./test/review -run '^$$' -bench LargeFile -benchtime 1x
