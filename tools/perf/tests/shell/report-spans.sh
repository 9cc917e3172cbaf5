#!/bin/sh
# perf report --spans and --slowest, with spans from a log
# SPDX-License-Identifier: GPL-2.0

set -eu

dir=$(mktemp -d /tmp/perf-test-report-spans.XXXXXX)
trap 'rm -rf "$dir"' EXIT

fail() {
	echo "Failed: $*"
	cat "$dir/out"
	exit 1
}

report() {
	perf report -i "$dir/perf.data" --log "$dir/app.log" "$@" \
		--match 'tid=(?<tid>\d+) (?<name>\w+) (?<took_ns>\d+)' >"$dir/out" 2>&1
}

# Without permission to record there is nothing to test.
perf record -q -N -e cpu-clock:u -o "$dir/perf.data" true || exit 2

cat >"$dir/app.sh" <<'END'
for name in short long; do
	begin=$(date +%s%N)
	[ $name = short ] || sleep 1
	end=$(date +%s%N)
	echo "$end tid=$$ $name $((end - begin))"
done
END
perf record -q -N --tod --switch-events -e cpu-clock:u -o "$dir/perf.data" \
	sh "$dir/app.sh" >"$dir/app.log"

if ! report --spans -t,; then
	! grep -q PCRE2 "$dir/out" || exit 2
	fail "--spans"
fi
awk -F, '$2 == 1 && $3 == $8 + $9 + $10 + $11 { nr++ } END { exit nr != 2 }' "$dir/out" ||
	fail "the times of two spans should each add up"

report --slowest 1 --span long || fail "--slowest"
grep -Eq "(To blame|And): +blocked" "$dir/out" || fail "the sleep is not blamed"

if report --span neither; then
	fail "a glob that matches no span was accepted"
fi
grep -q "None of the 2 spans matches" "$dir/out" || fail "no cause is given"
