perf tools: Add the commands mark, latency and timeline

Each parses its options, and calls what the patches before it added.

perf mark lets a script label the phases of a build or a benchmark.  With
--span it stays as the command's parent in order to end the span, and
passes on signals and the exit status:

  perf mark --span link -- make vmlinux

perf latency takes hwlatdetect's options, and exits with a verdict: 0 for
a pass, 2 for a breach, 3 if it could not measure all that was asked, and
1 for an error.  'record', 'report' and 'diff' keep a run, and compare two:

  perf latency --duration=12h --hardlimit=50

perf timeline writes to a temporary file and renames it, so that a failure
never leaves half a file in place of a good one:

  perf timeline -i perf.data --log app.log --csv power.csv -o slow.svg
---
tools/perf/builtin-mark.c
tools/perf/builtin-latency.c
tools/perf/builtin-timeline.c
tools/perf/Documentation/perf-mark.txt
tools/perf/Documentation/perf-latency.txt
tools/perf/Documentation/perf-timeline.txt
tools/perf/tests/shell/mark.sh
tools/perf/tests/shell/latency.sh
tools/perf/tests/shell/timeline.sh
