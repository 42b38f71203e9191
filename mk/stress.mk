SEED ?= 1

.PHONY: stress fuzz

stress: build test-packages
	ASB_TEST_BINARY=$(CURDIR)/bin/asb ASB_STRESS=full ASB_STRESS_SEED=$(SEED) \
		$(GO) test -trimpath -tags $(TAGS) -vet=off -count=1 -timeout 60m -v ./test/stress

FUZZTIME ?= 10s

# Left alone, the fuzzer can spend all of FUZZTIME on shrinking one new input.
fuzz: build-packages
	@git grep -o '^func Fuzz[A-Za-z0-9_]*' -- '*_test.go' | while IFS=': ' read -r file _ name; do \
		$(GO) test -trimpath -tags $(TAGS) -run '^$$' -fuzz "^$$name\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x "./$${file%/*}" || exit; \
	done
