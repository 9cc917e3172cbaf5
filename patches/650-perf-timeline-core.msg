perf timeline: Add entries, their merge and their filter

perf timeline is to set recordings beside logs and sensor tables on one
axis of wall time.  Start with the parts that know no input or output
format: one type of entry, a merge that holds a single entry of each
stream, a spool that puts entries in order in bounded memory, and the
filter behind --time, --span and --tid.

Entries point into a catalog of threads, functions and stacks, so they
outlive the session that they came from and only one session need be
open at a time.
---
tools/perf/util/timeline/entry.h
tools/perf/util/timeline/pair-map.c
tools/perf/util/timeline/pair-map.h
tools/perf/util/timeline/catalog.c
tools/perf/util/timeline/catalog.h
tools/perf/util/timeline/merge.c
tools/perf/util/timeline/merge.h
tools/perf/util/timeline/spool.c
tools/perf/util/timeline/spool.h
tools/perf/util/timeline/filter.c
tools/perf/util/timeline/filter.h
tools/perf/tests/timeline.c
