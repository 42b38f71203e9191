#!/bin/sh
# Installs jq with apt as a set-up step, on a root made by mmdebstrap. It downloads from Debian's
# mirror, so it is not part of make test. Usage: debian.sh ASB [ROOT.tar]
set -eu
work=$(mktemp -d /var/tmp/asb-debian-XXXXXX)
trap 'chmod -R u+rwX "$work"; rm -rf "$work"' EXIT
mkdir -p "$work/home/project" "$work/home/.config/asb"
cp "$1" "$work/asb"
if [ $# -gt 1 ]; then
	cp "$2" "$work/root.tar"
else
	mmdebstrap --variant=apt bookworm "$work/root.tar"
fi

mirrors=$(tar xOf "$work/root.tar" ./etc/apt/sources.list | sed -n 's|^deb [a-z]*://\([^/]*\).*|\1|p' | sort -u | paste -sd,)
cat >"$work/home/.config/asb/config.yaml" <<YAML
network:
  allow: [$mirrors]
image:
  base: $work/root.tar
  setup: [apt-get update, apt-get install -y jq]
YAML

ordinary=
if [ "$(id -u)" = 0 ]; then
	chown -R 4242:4242 "$work"
	ordinary="setpriv --reuid 4242 --regid 4242 --clear-groups"
fi
cd "$work/home/project"
asb() { $ordinary env -i HOME="$work/home" PATH=/usr/bin:/bin "$work/asb" "$@"; }

asb build
test "$(echo '{"answer": 42}' | asb exec --no-network -- jq .answer)" = 42
asb exec --no-network -- dpkg --audit
echo ok
