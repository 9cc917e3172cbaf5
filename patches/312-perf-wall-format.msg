perf tools: Add a fast formatter for wall times

Calling localtime_r() and strftime() for each sample makes 'perf script
-F tod' a fifth slower than '-F time'. Consecutive samples nearly always
fall in one second, so keep that second's text and rewrite the fraction.
---
tools/perf/util/clocks/wall-format.c
tools/perf/util/clocks/wall-format.h
tools/perf/tests/wall-format.c
