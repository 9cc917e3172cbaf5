perf tools: Add a map between clocks

perf keeps one pair of clock readings, so its wall times are wrong by the
whole of any later step or suspend.

REALTIME, BOOTTIME and TAI are MONOTONIC plus an offset that changes only
at a step, so a log of steps gives them exactly. Add a map that holds such
a log. For clocks that drift against MONOTONIC it interpolates between
pairs, tells a jump from a change of rate, and bounds its own error.
---
tools/perf/util/clocks/clock-map.c
tools/perf/util/clocks/clock-map.h
tools/perf/util/clocks/curve.c
tools/perf/util/clocks/curve.h
tools/perf/tests/clock-map.c
tools/perf/util/clocks/grow.h
