#!/bin/sh
# mkroot.sh DIR PACKAGE...: build Debian 12 with its own kernel into DIR/{root.img,vmlinuz,initrd.img}.
set -eu
out=$1
shift
here=$(dirname "$(realpath "$0")")
system=linux-image-amd64,systemd-sysv,udev,libpam-systemd,dbus,dbus-user-session,ca-certificates

mkdir -p "$out"
# shellcheck disable=SC2016
mmdebstrap --variant=minbase --architectures=amd64 --include="$system $*" \
	--dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
	--essential-hook='mkdir -p "$1/etc/initramfs-tools/conf.d"' \
	--essential-hook='echo MODULES=list >"$1/etc/initramfs-tools/conf.d/small"' \
	--essential-hook='mkdir -p "$1/usr/share/initramfs-tools/modules.d"' \
	--essential-hook='printf "virtio_pci\nvirtio_blk\next4\ncrc32c_generic\n" >"$1/usr/share/initramfs-tools/modules.d/vm"' \
	--customize-hook='chroot "$1" useradd --create-home --shell /bin/bash tester' \
	--customize-hook="upload $here/suite.service /etc/systemd/system/suite.service" \
	--customize-hook='chroot "$1" systemctl enable suite.service' \
	--customize-hook='chroot "$1" systemctl mask ssh.service' \
	--customize-hook='echo "/dev/vdb /suite ext4 ro 0 0" >"$1/etc/fstab"; echo vm >"$1/etc/hostname"' \
	--customize-hook='printf "127.0.0.1 localhost vm\n::1 localhost\n" >"$1/etc/hosts"; : >"$1/etc/resolv.conf"' \
	--customize-hook='mkdir "$1/suite"' \
	bookworm "$out/root.tar"

cd "$out"
rm -rf root root.tmp
mkdir root
# fakeroot keeps the owners between the two steps, so none of this needs root.
fakeroot sh -c 'tar -xf root.tar -C root && mke2fs -q -t ext4 -d root root.tmp 8G'
cp root/boot/vmlinuz-* vmlinuz
cp root/boot/initrd.img-* initrd.img
rm -rf root root.tar
mv root.tmp root.img
