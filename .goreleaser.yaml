version: 2
project_name: tickside

builds:
  - main: ./cmd/tickside
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/tickside/tickside/api.Version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    # One a line: .ci/deploy keeps only its own.
    targets:
      - linux_amd64
      - linux_arm64
      - darwin_amd64
      - darwin_arm64
      - windows_amd64
      - windows_arm64

archives:
  - formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    files: [LICENSE, "*.md", docs]

checksum:
  name_template: checksums.txt
