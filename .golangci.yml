version: "2"
run:
  build-tags: [seccomp, runc_nocriu, netgo, osusergo]
linters:
  default: standard
  enable: [errorlint, gochecknoinits, misspell, nolintlint, revive, unconvert]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
