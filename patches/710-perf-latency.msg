perf tools: Measure the time that is taken from a CPU

hwlatdetect and rtla need tracers that distributions leave out, and change
their global state.  Add a measurement that gives each gap its length in
nanoseconds, its wall time and its cause.

It uses PERF_EVENT_IOC_HWLAT where the kernel has it.  Elsewhere the loop
runs in user space, and the interrupts and threads that tracepoints show
inside a gap are taken off it.  One analysis serves both, live or from a
recording.
---
tools/perf/util/latency/
