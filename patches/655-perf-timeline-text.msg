perf timeline: Add the text printer

Print a line for each entry, starting with its wall time and source.

At 4 kHz the samples would bury everything else, so those that a thread
takes between two other lines become one line with their top functions.
---
tools/perf/util/timeline/printer.h
tools/perf/util/timeline/format.c
tools/perf/util/timeline/format.h
tools/perf/util/timeline/text.c
