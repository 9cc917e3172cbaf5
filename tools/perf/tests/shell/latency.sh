#!/bin/sh
# perf latency record, report and diff
# SPDX-License-Identifier: GPL-2.0

set -eu

# Measuring takes a CPU at SCHED_FIFO:99, which a machine in service must not get unasked.
if [ -z "${PERF_TEST_REALTIME:-}" ]; then
	echo "Skipped: set PERF_TEST_REALTIME=1 to let this test take a CPU"
	exit 2
fi
perf check feature -q libtraceevent && chrt -f 99 true || exit 2

dir=$(mktemp -d /tmp/perf-test-latency.XXXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

# expect STATUS PATTERN ARGUMENT...
expect() {
	wanted=$1 pattern=$2 status=0
	shift 2
	perf latency "$@" >out || status=$?
	if [ $status != "$wanted" ] || ! grep -q "$pattern" out; then
		echo "Failed: perf latency $* exited with $status"
		cat out
		exit 1
	fi
}

expect 0 '^PASS' record -o plain.data --duration=50ms --hardlimit=1m
mv out live
expect 0 '^PASS' report -i plain.data
cmp live out
expect 2 '^FAIL' report -i plain.data --hardlimit=1ns
expect 3 'CPU 8191 could not be measured' --duration=1ms -C 8191

expect 0 '^Floor' record -o os.data --duration=50ms --hardlimit=1m --os
expect 0 'The methods differ' diff plain.data os.data
