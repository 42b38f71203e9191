#!/bin/sh
# release.sh DIST VERSION PLATFORM...: package what `make dist` has built in DIST/stage.
set -eu
umask 022
source=$PWD
version=$2
SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}
export SOURCE_DATE_EPOCH
cd "$1"
shift 2

# dpkg and npm want a number, which a build between releases does not have.
case $version in
v[0-9]*.[0-9]*.[0-9]*) number=${version#v} ;;
*) number=0.0.0-g$version ;;
esac

add_licences() {
	mkdir -p "$1"
	cp "$source/LICENSE" "$source/NOTICE" stage/THIRD_PARTY_LICENSES "$1"
}

archive() {
	name=asb-$version-$1
	add_licences "stage/$name"
	cp -R "stage/$1/asb" stage/share "stage/$name"
	tar -C stage --sort=name --owner=0 --group=0 --numeric-owner --mtime="@$SOURCE_DATE_EPOCH" -czf "$name.tar.gz" "$name"
}

deb() {
	root=stage/deb-$1
	add_licences "$root/usr/share/doc/asb"
	mv "$root/usr/share/doc/asb/LICENSE" "$root/usr/share/doc/asb/copyright"
	cp -R stage/share "$root/usr"
	mv "$root/usr/share/zsh/site-functions" "$root/usr/share/zsh/vendor-completions"
	gzip -9n "$root"/usr/share/man/man1/*
	install -D "stage/linux-$1/asb" "$root/usr/bin/asb"
	install -D -m 644 "$source/internal/doctor/asb.apparmor" "$root/usr/share/asb/apparmor"
	install -D -t "$root/DEBIAN" "$source/packaging/deb/postinst" "$source/packaging/deb/prerm"
	# To dpkg, ~ is what marks a version before a release.
	sed -e "s/@VERSION@/$(echo "$number" | tr - '~')/" -e "s/@ARCH@/$1/" -e "s/@SIZE@/$(du -sk "$root" | cut -f1)/" \
		"$source/packaging/deb/control" >"$root/DEBIAN/control"
	dpkg-deb --root-owner-group -Zxz -z2 --build "$root" . >/dev/null
}

npm_package() {
	add_licences stage/npm
	install -D "$source/packaging/npm/asb" stage/npm/bin/asb
	sed "s/@VERSION@/$number/" "$source/packaging/npm/package.json" >stage/npm/package.json
	for platform; do install -D "stage/$platform/asb" "stage/npm/libexec/$platform/asb"; done
	npm pack --offline --no-update-notifier --loglevel=error ./stage/npm >/dev/null
}

manifest() {
	printf '{"schemaVersion": 1, "version": "%s", "archives": [' "v$number"
	separator=
	for platform; do
		file=asb-$version-$platform.tar.gz
		printf '%s\n  {"platform": "%s", "file": "%s", "sha256": "%s"}' \
			"$separator" "$platform" "$file" "$(sha256sum "$file" | cut -d' ' -f1)"
		separator=,
	done
	printf '\n]}\n'
}

for platform; do
	archive "$platform"
	case $platform in linux-*) deb "${platform#linux-}" ;; esac
done
npm_package "$@"
rm -r stage
manifest "$@" >manifest.json
sha256sum asb[-_]* manifest.json >SHA256SUMS
if [ -n "${RELEASE_KEY:-}" ]; then
	openssl pkeyutl -sign -rawin -inkey "$RELEASE_KEY" -in manifest.json -out manifest.json.sig
else
	echo "RELEASE_KEY is not set: the manifest is unsigned, and these binaries cannot update themselves." >&2
fi
ls
