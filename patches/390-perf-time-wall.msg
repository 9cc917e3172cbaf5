perf tools: Take wall times in --time

Turn a range of wall time into ranges of sample time, one for each stretch
between two steps of the clock, so that samples are filtered as before and
hardware traces are still decoded only where needed. A pipe's clocks are
not known ahead, so there each sample is translated.

With several runs, a time of day and a percentage refer to all of them.
---
tools/perf/Documentation/time-wall.txt
tools/perf/util/time-select.c
tools/perf/util/time-select.h
