perf report: Add --tod

Show the recording's wall-clock range and steps, and make the time sort key
wall time. Samples are translated before they are put in a time quantum, so
that the rows start on round wall times.
---
tools/perf/Documentation/clock-report-options.txt
tools/perf/util/clocks/clock-report.c
tools/perf/util/clocks/clock-report.h
