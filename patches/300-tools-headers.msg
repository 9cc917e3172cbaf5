tools headers: Sync the perf ABI headers with the kernel

Pick up PERF_SAMPLE_CLOCK_RAW, the marker event, PERF_EVENT_IOC_HWLAT and
the records of /dev/perf-clock, for the perf tool to use.
---
tools/include/uapi/linux/perf_clock.h
tools/include/uapi/linux/perf_hwlat.h
tools/include/uapi/linux/perf_marker.h
