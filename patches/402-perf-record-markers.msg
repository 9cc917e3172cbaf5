perf record: Add --markers

"-e marker" replaces the default event, but markers are nearly always
wanted beside a profile.  Add --markers, which records them wherever the
other events are, including the cgroups given with -G.

One lost marker can cost a span its end, so say at once how many were
lost, rather than leave that to perf report.
---
tools/perf/util/marker-record.c
tools/perf/util/marker-record.h
tools/perf/Documentation/record-markers.txt
