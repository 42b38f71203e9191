#!/bin/sh
# cross.sh ARCH COMMAND...: run a Go build with cgo for linux/ARCH.
set -eu
arch=$1
shift
[ "$arch" != "$("${GO:-go}" env GOHOSTARCH)" ] || exec "$@"

case $arch in
arm64) triple=aarch64-linux-gnu ;;
amd64) triple=x86_64-linux-gnu ;;
*) echo "cross.sh: no toolchain is known for $arch" >&2 && exit 1 ;;
esac
scripts/need-packages "gcc-$(echo "$triple" | tr _ -)" "libc6-dev-$arch-cross"

# apt keeps its lists in the sysroot, so the system needs no foreign architecture.
sysroot=$PWD/.cache/sysroot-$arch
apt() {
	apt-get -qq -o APT::Architecture="$arch" -o APT::Architectures="$arch" -o Dir::Cache="$PWD" \
		-o Dir::State::Lists="$PWD/lists" -o Dir::State::Status="$PWD/status" -o Debug::NoLocking=1 "$@"
}
[ -f "$sysroot/usr/lib/$triple/libseccomp.a" ] || (
	mkdir -p "$sysroot/apt/lists/partial"
	cd "$sysroot/apt"
	: >status
	apt update || true # one source may lack the architecture; the download decides
	apt download libseccomp-dev
	dpkg-deb --extract libseccomp-dev_*.deb "$sysroot"
	rm -r "$sysroot/apt"
)

export GOARCH="$arch" CGO_ENABLED=1 CC="$triple-gcc"
export PKG_CONFIG_SYSROOT_DIR="$sysroot" PKG_CONFIG_LIBDIR="$sysroot/usr/lib/$triple/pkgconfig"
exec "$@"
