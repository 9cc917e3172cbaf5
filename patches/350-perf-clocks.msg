perf tools: Add a map between clocks, and its recorder

perf keeps one pair of clock readings, so its wall times are wrong by the
whole of any later step or suspend.

REALTIME, BOOTTIME and TAI are MONOTONIC plus an offset that changes only
at a step, so a log of steps gives them exactly. Add a map that holds such
a log. For clocks that drift against MONOTONIC it interpolates between
pairs, tells a jump from a change of rate, and bounds its own error.

Copy the kernel's log of steps from /dev/perf-clock into anchors, and read
the drifting clocks between two readings of MONOTONIC at an interval.

On a kernel without the log, TFD_TIMER_CANCEL_ON_SET tells of a step a
little late. Record the stretch in which it may have happened.

Samples ignore time namespaces and clock_gettime() does not, so take the
namespace's offsets out of every reading.
---
tools/perf/Documentation/clock-anchors.txt
tools/perf/util/clocks/
