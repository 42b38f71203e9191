#!/bin/bash
# real.sh ASB TOOLS
# A new user with no settings installs, builds and commits inside asb, with npm's default registry:
# in a Vite project and a pnpm workspace, which have husky and lint-staged, and in a project for each
# of the packages whose installs write most. It prints each question that an install raises.
set -euo pipefail

fail() {
	echo "FAIL: $*" >&2
	exit 1
}

# as_new_user runs this script again with an empty home, and as nobody if it was started as root.
as_new_user() {
	local become=() trust=()
	base=$(mktemp -d /var/tmp/asb-real-XXXXXX)
	trap 'chmod -R u+rwX "$base"; rm -rf "$base"' EXIT
	umask 022
	chmod 755 "$base"
	mkdir "$base/home" "$base/bin"
	install -m 755 "$1" "$base/bin/asb"
	install -m 755 "$0" "$base/real.sh"
	cp -R "$2/node24" "$2/pnpm10" "$base"
	if [ -n "${NODE_EXTRA_CA_CERTS:-}" ]; then
		install -m 644 "$NODE_EXTRA_CA_CERTS" "$base/roots.pem"
		trust=("NODE_EXTRA_CA_CERTS=$base/roots.pem")
	fi
	if [ "$(id -u)" = 0 ]; then
		chown nobody: "$base/home"
		become=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups)
	fi
	cd "$base/home"
	"${become[@]}" env -i HOME="$base/home" LANG=C.UTF-8 "${trust[@]}" \
		PATH="$base/bin:$base/pnpm10/bin:$base/node24/bin:/usr/bin:/bin" "$base/real.sh" --as-user
}

inside() {
	echo "\$ asb $*"
	asb "$@" || fail "asb $* exited with $?"
}

install_inside() {
	cp .git/config "$HOME/config-before"
	inside "$1" install
	questions "$PWD"
}

# questions prints what asb would have asked about on a terminal.
questions() {
	local names
	names=$(asb accept --dry-run --json | node -p 'JSON.parse(fs.readFileSync(0)).map(item => item.name).join(", ")')
	echo "QUESTIONS in ${1##*/}: ${names:-none}"
}

# repository starts a project whose hook formats what is staged, and notes where it ran.
repository() {
	mkdir -p "$HOME/$1/.husky"
	cd "$HOME/$1"
	git init -q
	git commit -q --allow-empty -m Start # lint-staged makes its backup only after a first commit
	printf 'node_modules\ndist\nhook-ran\n' >.gitignore
	echo '{"*.js": "prettier --write"}' >.lintstagedrc.json
	# shellcheck disable=SC2016 # the hook expands it
	printf 'lint-staged\necho "${ASB_SANDBOX:+inside}" >hook-ran\n' >.husky/pre-commit
}

# page writes a Vite application whose script is badly formatted.
page() {
	echo '<script type="module" src="/main.js"></script>' >"$1/index.html"
	echo "import {greeting}   from '$2';document.title=greeting" >"$1/main.js"
}

# build_and_commit checks the bundle, and that the commit holds the script as the hook rewrote it.
build_and_commit() {
	local app=$1 import=$2
	shift 2
	rm -rf hook-ran "$app/dist"
	inside "$@"
	grep -rq 'hello from the build' "$app/dist/assets" || fail "the bundle lacks the greeting"
	inside git add -A
	[ "$(git show ":./$app/main.js" | wc -l)" = 1 ] || fail "the script was formatted before the commit"
	inside git commit -q -m 'Add a page'
	[ "$(cat hook-ran)" = inside ] || fail "the hook did not run inside"
	[ "$(git show "HEAD:./$app/main.js")" = "import { greeting } from \"$import\";"$'\ndocument.title = greeting;' ] ||
		fail "the hook did not format the staged file"
	[ -z "$(git status --porcelain)" ] || fail "the commit left changes: $(git status --porcelain)"
	cmp -s .git/config "$HOME/config-before" || fail "the host's git settings changed"
}

hooks='"husky": "9.1.7", "lint-staged": "17.7.1", "prettier": "3.10.3"'
vite='"vite": "8.4.6"'
greeting='export const greeting = "hello from the build";'

vite_project() {
	repository site
	echo "{\"name\": \"site\", \"private\": true, \"type\": \"module\", \"scripts\": {\"prepare\": \"husky\", \"build\": \"vite build\"},
		\"devDependencies\": {$hooks, $vite}}" >package.json
	echo "$greeting" >greeting.js
	page . ./greeting.js
	install_inside npm
	build_and_commit . ./greeting.js npm run build
	git cat-file -e HEAD:package-lock.json
	echo "PASS: a Vite project"

	git config core.hooksPath .husky/_ # as husky leaves it after an install outside
	mv greeting.js words.js
	page . ./words.js
	install_inside npm
	build_and_commit . ./words.js npm run build
	echo "PASS: a Vite project whose hooks the host runs too"
}

pnpm_workspace() {
	repository workspace
	mkdir -p packages/app packages/words
	echo 'packages: ["packages/*"]' >pnpm-workspace.yaml
	echo "{\"private\": true, \"scripts\": {\"prepare\": \"husky\"}, \"devDependencies\": {$hooks}}" >package.json
	echo '{"name": "words", "version": "1.0.0", "type": "module", "main": "index.js"}' >packages/words/package.json
	echo "$greeting" >packages/words/index.js
	echo "{\"name\": \"app\", \"type\": \"module\", \"scripts\": {\"build\": \"vite build\"},
		\"dependencies\": {\"words\": \"workspace:*\"}, \"devDependencies\": {$vite}}" >packages/app/package.json
	page packages/app words
	install_inside pnpm
	build_and_commit packages/app words pnpm --recursive run build
	git cat-file -e HEAD:pnpm-lock.yaml
	echo "PASS: a pnpm workspace"
}

# project starts a repository, and commits what the function NAME_files writes.
project() {
	mkdir -p "$HOME/$1"
	cd "$HOME/$1"
	git init -q
	printf 'node_modules\ndist\ngenerated\n.venv\n' >.gitignore
	"${1}_files"
	git add -A
	git commit -qm Start
}

# try installs in a project, prints the questions, and runs a check that must print "works". A
# download that the install could not reach is in asb's own lines, and does not end the other projects.
try() {
	local name=$1 install=$2 check=$3
	project "$name"
	# shellcheck disable=SC2086 # it is a command with its arguments
	if asb $install && questions "$name" && asb accept --yes >/dev/null &&
		[ "$(asb exec -- sh -c "$check" | tail -n 1)" = works ]; then
		echo "PASS: $name"
	else
		echo "FAIL: $name"
		failed=1
	fi
}

esbuild_files() {
	echo '{"devDependencies": {"esbuild": "^0"}}' >package.json
	echo 'const word: string = "works"; console.log(word)' >main.ts
}

sharp_files() {
	echo '{"dependencies": {"sharp": "^0"}}' >package.json
	echo 'require("sharp")({create: {width: 1, height: 1, channels: 3, background: "red"}}).png().toBuffer()
		.then(() => console.log("works"))' >main.js
}

prisma_files() {
	echo '{"scripts": {"postinstall": "prisma generate"}, "dependencies": {"prisma": "^6", "@prisma/client": "^6"}}' >package.json
	mkdir prisma
	printf '%s\n' 'generator client {' 'provider = "prisma-client-js"' 'output = "../generated/prisma"' '}' \
		'datasource db {' 'provider = "sqlite"' 'url = "file:./dev.db"' '}' 'model Note {' 'id Int @id' '}' >prisma/schema.prisma
}

# The worker is tracked, and msw's install script replaces it with that of its own version.
msw_files() {
	echo '{"devDependencies": {"msw": "^2"}, "allowScripts": {"msw": true}, "msw": {"workerDirectory": ["public"]}}' >package.json
	mkdir public
	echo '// of an older version' >public/mockServiceWorker.js
}

patched_files() {
	echo '{"scripts": {"postinstall": "patch-package"}, "dependencies": {"ms": "2.1.3", "patch-package": "^8"}}' >package.json
	mkdir patches
	printf '%s\n' 'diff --git a/node_modules/ms/word.js b/node_modules/ms/word.js' 'new file mode 100644' \
		'--- /dev/null' '+++ b/node_modules/ms/word.js' '@@ -0,0 +1 @@' '+console.log("works")' >patches/ms+2.1.3.patch
}

prepared_files() {
	echo '{"workspaces": ["packages/*"], "devDependencies": {"typescript": "^5"}}' >package.json
	mkdir -p packages/words
	echo '{"name": "words", "version": "1.0.0", "main": "dist/index.js",
		"scripts": {"prepare": "tsc --outDir dist index.ts"}}' >packages/words/package.json
	echo 'export const word: string = "works"' >packages/words/index.ts
}

# The system's setuptools does the build, so PyPI is not needed.
editable_files() {
	printf '[project]\nname = "words"\nversion = "1"\n[project.scripts]\nwords = "words:main"\n' >pyproject.toml
	echo 'def main(): print("works")' >words.py
	python3 -m venv --system-site-packages .venv
}

packages_that_write() {
	local failed=0
	try esbuild 'npm install' 'npx esbuild main.ts --outdir=dist && node dist/main.js'
	try sharp 'npm install' 'node main.js'
	try prisma 'npm install' 'node -p "require(\"./generated/prisma\").PrismaClient && \"works\""'
	try msw 'npm install' 'grep -q "Mock Service Worker" public/mockServiceWorker.js && echo works'
	try patched 'npm install' 'node node_modules/ms/word.js'
	try prepared 'npm install' 'node -p "require(\"words\").word"'
	try editable '.venv/bin/pip install --no-index --no-build-isolation -e .' '.venv/bin/words'
	return $failed
}

if [ "${1:-}" = --as-user ]; then
	git config --global user.name Tester
	git config --global user.email tester@example.com
	vite_project
	pnpm_workspace
	packages_that_write
else
	[ $# = 2 ] || fail "usage: $0 ASB TOOLS"
	as_new_user "$@"
fi
