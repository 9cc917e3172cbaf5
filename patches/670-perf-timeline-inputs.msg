perf timeline: Turn recordings, logs and tables into entries

Logs and tables are streams as they are.  A recording is spooled first:
a session can only push its events, a span is known only at its end, a
latency gap is reported after its window, and the wall clock can step
back.  The spans that --match finds begin before their lines, so they
are spooled too.
---
tools/perf/util/timeline/collector.h
tools/perf/util/timeline/file.c
tools/perf/util/timeline/file.h
tools/perf/util/timeline/sample.c
tools/perf/util/timeline/sample.h
tools/perf/util/timeline/recording.c
tools/perf/util/timeline/recording.h
