perf tools: Add a recorder of clock steps and pairs

Copy the kernel's log of steps from /dev/perf-clock into anchors, and read
the drifting clocks between two readings of MONOTONIC at an interval.

On a kernel without the log, TFD_TIMER_CANCEL_ON_SET tells of a step a
little late. Record the stretch in which it may have happened.

Samples ignore time namespaces and clock_gettime() does not, so take the
namespace's offsets out of every reading.
---
tools/perf/util/clocks/live-clock.c
tools/perf/util/clocks/live-clock.h
tools/perf/util/clocks/recorder.c
tools/perf/util/clocks/recorder.h
tools/perf/util/clocks/step-watch.c
tools/perf/util/clocks/step-watch.h
