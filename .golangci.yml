version: "2"
run:
  build-tags: [seccomp, runc_nocriu, netgo, osusergo]
linters:
  default: standard
  enable: [errorlint, forbidigo, gochecknoinits, gocritic, lll, misspell, nolintlint, revive, unconvert]
  settings:
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^runtime\.GOOS$
          msg: the platform is an argument here, so that a plan for macOS is the same wherever it is made
    gocritic:
      disable-all: true
      enabled-checks: [ruleguard]
      settings:
        ruleguard:
          rules: ${base-path}/scripts/lint/rules.go
          failOn: all
    misspell:
      ignore-rules: [verison] # an alias of npm's
    lll:
      line-length: 120
      tab-width: 4
  exclusions:
    presets: [std-error-handling]
    rules:
      # Gathering and planning.
      - linters: [forbidigo]
        path-except: ^internal/(agent|config|git|host|lend/hostrun|lend/survey|plan|planner|tool)/
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
