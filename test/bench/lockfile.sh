#!/bin/sh
# lockfile.sh DIR
# Resolves an everyday front-end project with npm's default registry, and leaves in DIR its manifest,
# its lockfile and a cache from which it installs offline.
set -eu
umask 022
rm -rf "$1.new"
mkdir -p "$1.new"
cd "$1.new"
echo '{"name": "app", "private": true}' >package.json
npm install --cache cache --ignore-scripts --no-audit --no-fund --omit-lockfile-registry-resolved=false \
	vite@8 react@19 react-dom@19 typescript@5 eslint@9 eslint-plugin-react@7 prettier@3 express@5 vitest@4
echo "$(grep -c '"resolved"' package-lock.json) packages, $(find node_modules -type f | wc -l) files"
rm -rf node_modules
chmod -R a+rX .
mv "$PWD" "${PWD%.new}"
