perf tools: Merge recordings, logs and tables in order of time

People want wall time in perf in order to set a profile beside an
application's log or a power meter, and do that by hand today.  Add the
merge, and printers for text, SVG, Chrome's trace format and the Firefox
Profiler's.
---
tools/perf/util/timeline/
