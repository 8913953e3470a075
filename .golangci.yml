version: "2"

run:
  build-tags: [packets]

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - funlen
    - gocheckcompilerdirectives
    - gochecknoinits
    - gocritic
    - intrange
    - lll
    - makezero
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - nosprintfhostport
    - predeclared
    - reassign
    - revive
    - unconvert
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    depguard:
      rules:
        all:
          deny:
            - {pkg: sigs.k8s.io/controller-runtime, desc: hedgerow is built directly on client-go}
            - {pkg: k8s.io/client-go/kubernetes/fake, desc: test against the real API server of test/harness}
        pure:
          files: ["**/controller/reach/**", "**/controller/internal/plan/**", "**/controller/internal/feature/**"]
          deny:
            - {pkg: k8s.io/client-go, desc: planning and evaluation touch no client}
    funlen:
      lines: 60
      statements: -1
    lll:
      line-length: 120
    misspell:
      # A broker's name, and the slips that tests make on purpose.
      ignore-rules: [mosquitto, defualt, sytem, gaurd]
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
    rules:
      # A table of cases is long without being complex.
      - {path: _test\.go, linters: [funlen]}
      # A test's few strings need no builder.
      - {path: _test\.go, text: stringsbuilder}

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [hedgerow.dev/hedgerow]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
