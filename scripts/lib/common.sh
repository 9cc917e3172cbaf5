# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# Sourced by every script: where things are, --help, and the series' contents.
set -euo pipefail

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
build=$top/build
base=$build/base	# upstream, never written to
tree=$build/linux	# upstream with our hooks, and links to our files
stack=$build/stack	# the hooked files as they are after each patch

die() {
	echo "${0##*/}: $*" >&2
	exit "${die_status:-1}"
}

# A script's help is the comment at its top.
usage() {
	sed -n '3,/^[^#]/{/^# shellcheck/d;s/^# \{0,1\}//p}' "$0"
}

case ${1-} in -h | --help) usage; exit ;; esac

base_version() {
	awk '/^(VERSION|PATCHLEVEL|SUBLEVEL) =/ { print $3 }' "$base/Makefile" | paste -sd.
}

# Set $hooks to the folder with this base's diffs: patches/, or the newest port in
# it that is no newer than the base. A port has the kernel's patches alone.
choose_hooks() {
	local port

	hooks=$top/patches ported=false
	[ -e "$base/Makefile" ] || return 0
	for port in $(find "$hooks" -mindepth 1 -type d -printf '%P\n' | sort -V); do
		printf '%s\n' "$port" "$(base_version)" | sort -CV || break
		hooks=$top/patches/$port ported=true
	done
}

# The names of the patches, in the order of the series.
patch_names() {
	local name

	for name in "$top"/patches/*.msg; do
		name=${name##*/}
		name=${name%.msg}
		if ! $ported || [ -e "$hooks/$name.diff" ]; then echo "$name"; fi
	done
}

# Our own files, as they lie in the checkout.
checked_out_files() {
	(cd "$top" || exit; find Documentation include kernel tools ! -type d ! -name '.*' \
		! -name '*~' 2>/dev/null || true) |
		if $ported; then grep -vE '^tools/(build|include|perf)/'; else cat; fi | sort
}

# Our own files that the named patches add; with no name, all of them.
# A line that ends in a slash stands for every file of that folder.
own_files() {
	local names=("$@") line

	[ $# -gt 0 ] || mapfile -t names < <(patch_names)
	(cd "$top/patches" && sed -s '1,/^---$/d;/^$/d' "${names[@]/%/.msg}") |
		while read -r line; do
			case $line in
			*/) (cd "$top" && find "$line" ! -type d ! -name '*~' | sort) ;;
			*) echo "$line" ;;
			esac
		done
}

# Upstream's files that any patch changes.
hooked_files() {
	cat "$hooks"/*.diff | sed -n 's,^+++ b/,,p' | sort -u
}

# Upstream's files in the work tree that were written since it was copied.
written_files() {
	find "$tree" -type f -newer "$build/linux.stamp" \
		! -name '.*.sw?' ! -name '*~' ! -name '*.orig' ! -name '*.pyc' -printf '%P\n' | sort
}

# The path of upstream's file $2 as it is after patch $1.
version_of() {
	if [ -e "$stack/$1/$2" ]; then echo "$stack/$1/$2"; else echo "$base/$2"; fi
}

# Upstream's files in the work tree with edits that no patch holds yet.
edited_files() {
	local file

	for file in $(written_files); do
		[ ! -e "$base/$file" ] || cmp -s "$tree/$file" "$(version_of top "$file")" ||
			echo "$file"
	done
}

# Replace file $1 by standard input, but keep its date when nothing changes.
update_file() {
	local new=$1.new$$

	cat >"$new"
	if cmp -s "$new" "$1"; then
		rm "$new"
	else
		[ ! -e "$1" ] || chmod --reference="$1" "$new"
		mv "$new" "$1"
	fi
}

# Compile through ccache where there is one, sharing results between checkouts.
use_ccache() {
	export PATH=/usr/lib/ccache:$PATH CCACHE_BASEDIR=$top CCACHE_NOHASHDIR=1
	# perf names the object by its full path here, and fixdep does not use it.
	export CCACHE_IGNOREOPTIONS='-Wp,-MT,*'
}

# Fill the new object directory $2, for source tree $1, from the default kernel's.
# kbuild then compiles only what depends on an option or a header that differs.
start_from_default() {
	[ ! -e "$2" ] && [ -e "$build/images/default" ] || return 0
	rm -rf "$2.new"
	cp -a "$build/kernel/default" "$2.new"
	find "$2.new" -name '.*.cmd' -exec \
		sed -i "s,$build/kernel/default,$2,g; s,$tree,$1,g" {} +
	# Another tree's files are no newer than the objects, but may differ.
	[ "$1" = "$tree" ] ||
		grep -rlFf <(hooked_files) --include='.*.o.cmd' "$2.new" | xargs rm
	mv "$2.new" "$2"
}

choose_hooks
jobs=${JOBS:-$(nproc)}
