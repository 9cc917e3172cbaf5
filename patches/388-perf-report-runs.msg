perf report: Make one profile of all runs of a recording

Resolve each sample in its own run's machine, and count it for the first
run's evsel of the same event.

KASLR or a rebuilt program gives one function different addresses in two
runs, so compare symbols by name. That has to wait until entries are
collapsed: until then an entry's addresses are accounted to its own symbol,
and entries of different runs are kept apart.
---
tools/perf/util/runs/annotations.c
tools/perf/util/runs/merge.c
tools/perf/util/runs/merge.h
