#!/bin/sh
# perf inject --compat keeps every sample
# SPDX-License-Identifier: GPL-2.0

set -eu

dir=$(mktemp -d /tmp/perf-test-inject-compat.XXXXXX)
trap 'rm -rf "$dir"' EXIT

fail() {
	echo "Failed: $*"
	exit 1
}

samples() {
	perf script -i "$dir/$1" --ns -F tid,tod,event,ip
}

# Without permission to record there is nothing to test.
perf record -q -N -e cpu-clock:u -o "$dir/perf.data" true || exit 2

perf record -q -N --tod -e cpu-clock:u -F 997 -o "$dir/perf.data" perf test -w noploop 1
perf inject --compat -i "$dir/perf.data" -o "$dir/copy.data"

samples perf.data >"$dir/wanted"
[ -s "$dir/wanted" ] || fail "nothing was recorded"
samples copy.data | cmp - "$dir/wanted" || fail "the copy has other samples"

# The header's attr_size: 128 bytes of attributes and the section of their IDs
[ "$(od -An -tu8 -j16 -N8 "$dir/copy.data")" -eq 144 ] ||
	fail "the copy's attributes are too long for perf 6.1"
