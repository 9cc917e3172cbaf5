perf script: Add --tod, --clock and the clock_raw field

Take the tod field from the session's clock map, which follows steps and
gives a recording made with -k the same times as before. --tod adds the
field and takes a format. --clock puts the time field on another clock.

Steps are shown among the samples as comments. They go to stderr when the
event field is off, since such output is usually parsed by column.
---
tools/perf/Documentation/clock-script-options.txt
tools/perf/Documentation/script-markers.txt
