#!/bin/sh
# record.sh BINARY REVISION writes testdata/REVISION: what that release of asb stores and offers.
# BINARY is its Linux build, and REVISION its commit or tag.
set -eu
[ $# = 2 ] || { echo "usage: $0 BINARY REVISION" >&2; exit 2; }
binary=$(realpath "$1")
cd "$(dirname "$0")"

# The tests' user must be able to write here.
out=$(mktemp -d /var/tmp/asb-record-XXXXXX)
trap 'rm -rf "$out"' EXIT
[ "$(id -u)" != 0 ] || chown 4242 "$out"

ASB_TEST_BINARY=$binary ASB_TEST_RECORD=$out \
	go test -trimpath -tags seccomp,runc_nocriu,netgo,osusergo,record -vet=off -count=1 -run '^TestRecord' ./...
mkdir -p "testdata/$2"
cp "$out"/* "testdata/$2/"
