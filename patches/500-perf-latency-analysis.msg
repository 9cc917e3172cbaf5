perf latency: Add the settings and the analysis of gaps

Parse the units and defaults of hwlatdetect, and fold the windows that
PERF_EVENT_IOC_HWLAT returns into a result whose size does not depend on
the length of the run: exact counts and maxima, a histogram to three
digits, and the longest gaps.

Among those, look for the two signs of firmware: gaps on several CPUs at
once, and gaps that recur. Only a part of the time is watched, so a period
has to be recovered from distances that are multiples of it.

All of this takes values in and gives values out, which lets 'perf test'
cover causes that a test machine cannot produce.
---
tools/perf/util/latency/settings.c
tools/perf/util/latency/settings.h
tools/perf/util/latency/histogram.c
tools/perf/util/latency/histogram.h
tools/perf/util/latency/platform.c
tools/perf/util/latency/platform.h
tools/perf/util/latency/result.c
tools/perf/util/latency/result.h
tools/perf/util/latency/patterns.c
tools/perf/util/latency/patterns.h
tools/perf/tests/latency.c
