# Run through `go run ./cmd/internal/release`, which supplies the version and adds the npm package.
version: 2
project_name: branch-guard

before:
  hooks:
    - sh -ec 'mkdir -p completions; for shell in bash zsh fish; do go run ./cmd/branch-guard completion $shell > completions/branch-guard.$shell; done'

builds:
  - main: ./cmd/branch-guard
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    # The man-page generator is never used, and its initialisers slow every start.
    tags: [urfave_cli_no_docs]
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, README*, docs/*, completions/*]

nfpms:
  - formats: [deb]
    description: Allow, ask about or deny git operations, by branch and repository
    maintainer: The branch-guard authors
    license: MIT
    section: vcs
    dependencies: [git]
    contents:
      - { src: completions/branch-guard.bash, dst: /usr/share/bash-completion/completions/branch-guard }
      - { src: completions/branch-guard.zsh, dst: /usr/share/zsh/vendor-completions/_branch-guard }
      - { src: completions/branch-guard.fish, dst: /usr/share/fish/vendor_completions.d/branch-guard.fish }
      - { src: LICENSE, dst: /usr/share/doc/branch-guard/copyright }
      - { src: docs/*, dst: /usr/share/doc/branch-guard/ }

checksum:
  name_template: checksums.txt

snapshot:
  version_template: "{{ .Env.VERSION }}"

changelog:
  disable: true

release:
  disable: true
