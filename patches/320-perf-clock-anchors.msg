perf session: Read a clock map from anchors

Older perf aborts on an unknown record type, and its inject crashes on an
unknown header feature. So carry the clock map in the raw data of
synthesized samples of a dummy event. Each reports a counter that stands at
zero, and every perf drops such a sample before its tools see it.

A step can be written after samples that it affects, and report needs the
range before it starts, so a file's anchors are read ahead on first use. In
a pipe they take effect as they arrive, which is a round before the samples
that they concern are flushed.

Without anchors, fall back on HEADER_CLOCK_DATA and PERF_SAMPLE_CLOCK_RAW.
---
tools/perf/util/clocks/anchor-scan.c
tools/perf/util/clocks/anchor-scan.h
tools/perf/util/clocks/anchor.c
tools/perf/util/clocks/anchor.h
tools/perf/util/clocks/session-clocks.c
tools/perf/util/clocks/session-clocks.h
tools/perf/Documentation/clock-anchors.txt
tools/perf/tests/clock-anchor.c
