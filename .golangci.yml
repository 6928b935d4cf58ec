version: "2"
run:
  build-tags: [reference, external]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, intrange, misspell, nilerr, nolintlint, revive, unconvert, unparam, usestdlibvars, wastedassign]
  settings:
    errcheck:
      exclude-functions: # a bufio.Writer keeps its first error for Flush
        - (*bufio.Writer).Write
        - (*bufio.Writer).WriteByte
        - (*bufio.Writer).WriteString
    misspell:
      locale: UK
      mode: restricted
    depguard:
      rules:
        indicators-are-pure:
          files: ["**/indicators/*.go", "!$test"]
          list-mode: strict
          allow: [$gostd]
          deny:
            - {pkg: encoding/json, desc: the compute core knows no wire format}
            - {pkg: net, desc: the compute core does no I/O}
            - {pkg: os, desc: the compute core does no I/O}
        risk-is-pure:
          files: ["**/internal/trading/risk/*.go", "!$test"]
          list-mode: strict
          allow:
            - cmp
            - fmt
            - iter
            - maps
            - slices
            - strings
            - time
            - github.com/tickside/tickside/api
            - github.com/tickside/tickside/internal/trading/calendar
            - github.com/tickside/tickside/internal/trading/fill
            - github.com/tickside/tickside/internal/trading/options
            - github.com/tickside/tickside/internal/trading/sizing
        one-decimal-type:
          files: ["$all", "!**/api/decimal/*"]
          deny:
            - {pkg: github.com/shopspring/decimal, desc: api/decimal is the one that is a bare number in JSON}
        api-is-the-bottom:
          files: ["**/api/*.go", "!$test"]
          deny:
            - {pkg: github.com/tickside/tickside/gateway, desc: imports run towards api}
            - {pkg: github.com/tickside/tickside/internal, desc: imports run towards api}
        # Go's own rule on internal folders keeps the sidecar out of the gateway.
        gateway-stays-out-of-the-sidecar:
          files: ["**/gateway/**", "!$test"]
          deny:
            - {pkg: github.com/tickside/tickside/internal/sidecar, desc: only cmd joins the two roles}
        shared-code-belongs-to-neither-role:
          files: ["**/internal/trading/**", "**/internal/platform/**", "**/internal/compute/**", "**/internal/prompts/**", "!$test"]
          deny:
            - {pkg: github.com/tickside/tickside/internal/sidecar, desc: both roles use this package}
            - {pkg: github.com/tickside/tickside/gateway, desc: both roles use this package}
        sidecar-knows-only-the-client:
          files: ["**/internal/sidecar/**", "**/rest/*", "**/mcp/*", "!$test"]
          deny:
            - {pkg: github.com/tickside/tickside/gateway$, desc: the sidecar calls the gateway over HTTP}
            - {pkg: github.com/tickside/tickside/gateway/config, desc: the sidecar calls the gateway over HTTP}
  exclusions:
    presets: [std-error-handling]
    rules:
      - {path: api/decimal/, text: should have comment} # the package comment covers the forwarding functions
      - {path: test/bench/kernels/talib.go, text: dupSubExpr} # cgo writes 0 == 0 into each call that passes a pointer
formatters:
  enable: [gofmt, goimports]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
