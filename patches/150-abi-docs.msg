docs: Describe perf's clock, marker and latency interfaces

Give the layouts, guarantees, limits and errors of PERF_SAMPLE_CLOCK_RAW,
/dev/perf-clock, the marker event and PERF_EVENT_IOC_HWLAT.
---
Documentation/userspace-api/perf_clock.rst
Documentation/userspace-api/perf_hwlat.rst
Documentation/userspace-api/perf_marker.rst
