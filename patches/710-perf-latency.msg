perf latency: Add a command that qualifies a machine for real time

hwlatdetect and rtla need tracers that distributions leave out, change
their global state, and have no exit status that tells a breach from both
a pass and a crash. Add a command that takes hwlatdetect's options, gives
each gap its length in nanoseconds, its wall time and its cause, and exits
with a verdict: 0 for a pass, 2 for a breach, 3 if it could not measure
all that was asked, and 1 for an error.

It uses PERF_EVENT_IOC_HWLAT where the kernel has it. Elsewhere the loop
runs in user space, and the interrupts and threads that tracepoints show
inside a gap are taken off it. --os counts those too, by source.

'record', 'report' and 'diff' keep a run, and compare two.
---
tools/perf/builtin-latency.c
tools/perf/Documentation/perf-latency.txt
tools/perf/tests/shell/latency.sh
tools/perf/util/latency/
