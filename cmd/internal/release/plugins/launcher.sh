#!/bin/sh
# Runs the binary for this machine, among those in the directories beside this script.
case $(uname -s) in Linux) os=linux ;; Darwin) os=darwin ;; *) os=windows ;; esac
case $(uname -m) in arm64 | aarch64) arch=arm64 ;; *) arch=amd64 ;; esac
binary=${0%/*}/$os-$arch/branch-guard
[ "$os" = windows ] && binary=$binary.exe
# A shell would run an empty file as a script that succeeds.
[ -s "$binary" ] || { echo "branch-guard: $binary is missing or empty" >&2; exit 127; }
exec "$binary" "$@"
