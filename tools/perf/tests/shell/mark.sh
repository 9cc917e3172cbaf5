#!/bin/sh
# perf mark and perf record --markers
# SPDX-License-Identifier: GPL-2.0

set -eu

dir=$(mktemp -d /tmp/perf-test-mark.XXXXXX)
trap 'rm -rf "$dir"' EXIT

fail() {
	echo "Failed: $*"
	exit 1
}

# Without permission to record there is nothing to test.
perf record -q -N -e cpu-clock:u -o "$dir/perf.data" true || exit 2

perf record -q -N --markers -e dummy:u -o "$dir/perf.data" \
	perf mark --span job -- sh -ec 'perf mark two words; perf mark --counter power 3.5 W'

perf script -i "$dir/perf.data" -F marker | sed 's/|[0-9]*|/||/' >"$dir/got"
printf '%s\n' 'B||job' 'two words' 'C||power|3.5 W' 'E||#1' | diff - "$dir/got" ||
	fail "the recorded markers are not those that were written"

perf report -i "$dir/perf.data" --spans | grep -q job || fail "the span is not reported"

status=0
perf mark --span job -- sh -c 'exit 7' || status=$?
[ $status = 7 ] || fail "--span did not pass on its command's status"
