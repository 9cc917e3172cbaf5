perf script: Add --tod, --clock and the clock_raw field

Take the tod field from the session's clock map, which follows steps. A
recording made with -k alone is printed by the same code as before.
--tod adds the field and takes a format. --clock puts the time field on
another clock.

Steps are shown among the samples as comments. They go to stderr when the
event field is off, since such output is usually parsed by column. Among
call chains, markers are comments too, which tools that fold stacks skip.
---
tools/perf/Documentation/clock-script-options.txt
tools/perf/Documentation/script-markers.txt
tools/perf/builtin-script-glue.h
tools/perf/tests/shell/script-tod.sh
