# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# For scripts that run perf latency in the guest. A case NAME leaves NAME.out,
# NAME.err and NAME.status.

# try NAME COMMAND...
try() {
	name=$1 status=0
	shift
	"$@" >"$name.out" 2>"$name.err" || status=$?
	echo $status >"$name.status"
}

# begin NAME OPTION...: record to NAME.data in the background, from now on.
begin() {
	name=$1
	shift
	: >"$name.out"
	perf latency record -o "$name.data" "$@" >"$name.out" 2>"$name.err" &
	pid=$!
	echo $pid >"$name.pid"
	until [ -s "$name.out" ]; do
		kill -0 $pid || break
		sleep 0.1
	done
}

# measuring NAME: wait until NAME.data has grown by some windows.
measuring() {
	size=$(($(wc -c <"$1.data") + 800))
	until [ "$(wc -c <"$1.data")" -gt $size ]; do sleep 0.1; done
}

# finish NAME [SIGNAL]
finish() {
	status=0
	read -r pid <"$1.pid"
	[ $# = 1 ] || kill -s "$2" "$pid"
	wait "$pid" || status=$?
	echo $status >"$1.status"
}

# cue NAME: wait while the host makes the faults that go with NAME.
cue() {
	echo "cue $1"
	until [ -e "$1.done" ]; do sleep 0.2; done
}

# cued NAME OPTION...: a run that lasts for those faults.
cued() {
	begin "$@" --duration=1h
	measuring "$1"
	cue "$1"
	finish "$1" INT
}

# under NOISE COMMAND...: run it while latency_noise NOISE writes NOISE.truth.
under() {
	: >"$1.truth"
	./latency_noise "$1" >"$1.truth" &
	noise=$!
	until [ -s "$1.truth" ]; do
		kill -0 $noise
		sleep 0.01
	done
	shift
	"$@"
	kill $noise
	wait $noise
}

# saved NAME OPTION...: record to NAME.data.
saved() {
	name=$1
	shift
	try "$name" perf latency record -o "$name.data" "$@"
}
