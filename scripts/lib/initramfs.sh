# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Part of scripts/vm: the guest's initramfs, from the settings made there.

# Print the arguments as words that any POSIX shell reads back unchanged.
shell_quote() {
	local word

	for word in "$@"; do
		printf "'%s' " "${word//\'/\'\\\'\'}"
	done
}

# Copy program $2 to $1/$3, and the libraries that it loads to $1/lib.
copy_program() {
	local lib dir

	[ -z "$3" ] || install -D "$2" "$1/$3"
	for lib in $(readelf -d "$2" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p'); do
		[ ! -e "$1/lib/$lib" ] || continue
		for dir in "$sysroot"{/usr,}/lib/"${arch/arm64/aarch64}"-linux-gnu; do
			[ ! -e "$dir/$lib" ] || install -D "$dir/$lib" "$1/lib/$lib"
		done
		[ -e "$1/lib/$lib" ] || die "cannot find $lib, which $2 needs"
		copy_program "$1" "$1/lib/$lib" ''
	done
}

# make_initramfs FILE COMMAND...
make_initramfs() {
	local root=$1.d

	mkdir -p "$root"/{bin,dev,etc,host,lib,proc,sys}
	cp "$sysroot/bin/busybox" "$root/bin/"
	cp "$top/scripts/lib/guest-init" "$root/init"
	if $in_ram; then
		copy_program "$root" "$top/$perf" bin/perf
		copy_program "$root" "$sysroot/usr/bin/setpriv" usr/bin/setpriv
		ln -s lib "$root/lib64"
	fi
	cat >"$root/etc/job" <<-END
		work=$(shell_quote "$(pwd -P)")
		perf=$(shell_quote "$top/$perf")
		in_ram=$in_ram empty_tmp=$empty_tmp user=$user uid=$uid gid=$gid
		environment() { "\$@" $(shell_quote "LANG=C.UTF-8" ${TZ:+"TZ=$TZ"} "${@:2}"); }
	END
	(cd "$root" && find . | cpio --quiet -o -H newc -R 0:0) >"$1"
	rm -rf "$root"
}
