#!/bin/sh
# perf timeline merges a recording, a log and a table
# SPDX-License-Identifier: GPL-2.0

set -eu

dir=$(mktemp -d /tmp/perf-test-timeline.XXXXXX)
trap 'rm -rf "$dir"' EXIT

# Without permission to record there is nothing to test.
perf record -q -N -e cpu-clock:u -o "$dir/perf.data" true || exit 2

now() {
	date -u +%FT%T.%NZ
}

echo "$(now) step-1" >"$dir/app.log"
perf record -q -N --tod --markers -e dummy:u -o "$dir/perf.data" perf mark step-2
printf 'time,step-3\n%s,1\n' "$(now)" >"$dir/meter.csv"
echo "$(now) step-4" >>"$dir/app.log"

got=$(perf timeline --csv "$dir/meter.csv" --log "$dir/app.log" -i "$dir/perf.data" |
	grep -o 'step-[0-9]' | xargs)
if [ "$got" != "step-1 step-2 step-3 step-4" ]; then
	echo "Failed: the order is $got"
	exit 1
fi
