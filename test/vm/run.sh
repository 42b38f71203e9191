#!/bin/sh
# run.sh DIR PACKAGE...: run the packages' tests on the system that mkroot.sh built in DIR.
set -eu
PATH=$PATH:/usr/sbin
vm=$1
shift
work=$(mktemp -d "$vm/run.XXXXXX")
trap 'rm -rf "$work"' EXIT
trap 'exit 130' INT TERM

# The guest has no Go. It gets the tree, for test data, and each package's test binary.
suite=$work/suite
mkdir "$suite"
git ls-files -z --cached --others --exclude-standard | tar --null -T - --ignore-failed-read -cf - | tar -xf - -C "$suite"
cp bin/asb test/vm/guest.sh "$suite"
for package; do
	"${GO:-go}" test -trimpath -tags "$TAGS" -vet=off -ldflags '-s -w' -c -o "$suite/$package/suite.test" "./$package"
done
echo "$@" >"$suite/packages"
echo "${VM_FLAGS:-}" >"$suite/flags"
chmod -R a+rX "$suite"
mke2fs -q -t ext4 -d "$suite" "$work/suite.img" 2G >/dev/null

# What these turn off is slow to emulate, and asb relies on none of it.
cheaper="mitigations=off norandmaps nokaslr init_on_alloc=0 transparent_hugepage=never hardened_usercopy=off"
timeout --foreground 12h qemu-system-x86_64 -accel "${VM_ACCEL:-tcg}" -cpu qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt \
	-smp "${VM_CPUS:-1}" -m 4G -nodefaults -nic none -display none -no-reboot -snapshot \
	-kernel "$vm/vmlinuz" -initrd "$vm/initrd.img" -append "root=/dev/vda rw console=ttyS0 quiet panic=-1 $cheaper" \
	-drive "file=$vm/root.img,format=raw,if=virtio" -drive "file=$work/suite.img,format=raw,if=virtio" \
	-serial "file:$vm/console.log" -serial stdio </dev/null | tee "$work/suite.log"

grep -q '^vm: PASS' "$work/suite.log" || {
	echo "The run failed. The guest's console is in $vm/console.log." >&2
	exit 1
}
