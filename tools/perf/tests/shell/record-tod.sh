#!/bin/sh
# perf record --tod, --sensor and --append
# SPDX-License-Identifier: GPL-2.0

set -eu

dir=$(mktemp -d /tmp/perf-test-record-tod.XXXXXX)
trap 'rm -rf "$dir"' EXIT

fail() {
	echo "Failed: $*"
	exit 1
}

record() {
	perf record -q -N -e cpu-clock:u -o "$dir/perf.data" "$@" true
}

# Without permission to record there is nothing to test.
record || exit 2

echo 42000 >"$dir/temp1_input"
record --tod --sensor "$dir/temp1_input"
echo 43000 >"$dir/temp1_input"
record --tod --sensor "$dir/temp1_input" --append

perf report -i "$dir/perf.data@2" --header-only | grep -q "^# wall time : " ||
	fail "the second run has no wall time"
for run in 1 2; do
	perf script -i "$dir/perf.data@$run" -F event,marker | grep -q "4$((run + 1)).000 " ||
		fail "run $run lacks its reading"
done

if perf record -e cpu-clock:u -o "$dir/perf.data" --append true 2>"$dir/err"; then
	fail "a run without --tod was appended"
fi
grep -q "it was recorded with --tod" "$dir/err" || fail "$(cat "$dir/err")"
