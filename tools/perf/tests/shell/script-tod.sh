#!/bin/sh
# perf script --tod and wall times in --time
# SPDX-License-Identifier: GPL-2.0

set -eu
export TZ=UTC

dir=$(mktemp -d /tmp/perf-test-script-tod.XXXXXX)
trap 'rm -rf "$dir"' EXIT

fail() {
	echo "Failed: $*"
	exit 1
}

script() {
	perf script -i "$dir/perf.data" --ns -F tod "$@"
}

# Without permission to record there is nothing to test.
perf record -q -N -e cpu-clock:u -o "$dir/perf.data" true || exit 2

before=$(date +%s%N)
perf record -q -N --tod -e cpu-clock:u -F 997 -o "$dir/perf.data" perf test -w noploop 1
after=$(date +%s%N)

script --tod=%s%N >"$dir/epochs"
[ "$(head -n 1 "$dir/epochs")" -ge "$before" ] || fail "the first sample is too early"
[ "$(tail -n 1 "$dir/epochs")" -le "$after" ] || fail "the last sample is too late"

script | sed -n 2,4p >"$dir/wanted"
script --time "$(head -n 1 "$dir/wanted"),$(tail -n 1 "$dir/wanted")" | cmp - "$dir/wanted" ||
	fail "--time does not select the samples whose times it was given"

if script --time 2001-01-01,+1d 2>"$dir/err"; then
	fail "a range outside the recording was accepted"
fi
grep -q "lies outside the recording" "$dir/err" || fail "$(cat "$dir/err")"
