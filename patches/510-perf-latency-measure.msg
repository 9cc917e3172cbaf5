perf latency: Measure CPUs in turn or at once

Call PERF_EVENT_IOC_HWLAT from SCHED_FIFO:99 threads, and hand the windows
to the caller for everything that may block. By default one thread visits
the CPUs in turn, because measuring them all at once stops the machine.

Shrink each round by a random factor. With a fixed rhythm, a periodic
stall can fall into the rests every time.

A CPU that is offline, outside the cpuset or held by another task of the
same priority misses its turn, and the result says why.
---
tools/perf/util/latency/measure.c
tools/perf/util/latency/measure.h
