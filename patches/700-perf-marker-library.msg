perf tools: Install the marker header, a library and a Python module

A C or C++ program writes markers through <perf/perf_marker.h>, which has
nothing to link.  Other languages get the same calls from
libperf_marker.so, and Python a module whose spans are right in threads
and under asyncio.
---
tools/perf/libperf_marker/
