perf record: Add --tod, --clock-correlate and --sample-clock

--tod stamps samples with MONOTONIC, unless the user chose a clock, and
writes the log of clock steps as anchors. --clock-correlate adds pairs for
clocks that drift. Each output file gets all that it needs to stand alone.
HEADER_CLOCK_DATA is still written, for older readers.

--sample-clock sets PERF_SAMPLE_CLOCK_RAW.
---
tools/perf/Documentation/clock-record-options.txt
tools/perf/util/clocks/clock-record.c
tools/perf/util/clocks/clock-record.h
