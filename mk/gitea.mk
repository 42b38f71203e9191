# Real git and git-lfs against a real Gitea on loopback.
GITEA := gitea:gitea=1.25.5
GITEA_DIR := $(CURDIR)/.cache/forges

.PHONY: test-gitea

test-gitea: build test-packages
	@test/ecosystem/provide.sh '$(GITEA_DIR)' conda $(GITEA)
	ASB_TEST_BINARY=$(CURDIR)/bin/asb ASB_TEST_GITEA='$(GITEA_DIR)/gitea' \
		$(GO) test -trimpath -tags $(TAGS) -vet=off -count=1 -v -run Gitea ./test/uploads
