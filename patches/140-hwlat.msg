perf/core: Add PERF_EVENT_IOC_HWLAT, a hardware latency window

The hwlat tracer has one global set of settings, works in microseconds and
reports one gap for each window.

Add an ioctl, along the lines of Ingo Molnar's sketch of 2009, that reads
the cycle counter in a loop with interrupts off on the calling CPU. It
returns every gap with the NMI, SMI and steal counts that may explain it,
and reports the same through two tracepoints. Analysis is left to the tool.

A window lasts 100 ms at most, and each CPU then rests for at least 1 ms
and a tenth of the time, however many callers there are. The ioctl runs
outside the context mutex.
---
include/trace/events/hwlat.h
include/uapi/linux/perf_hwlat.h
kernel/events/hwlat.c
kernel/events/hwlat.h
kernel/events/hwlat_arch.h
