perf timeline: Add a command that merges recordings, logs and tables

People want wall time in perf in order to set a profile beside an
application's log or a power meter, and do that by hand today.  Make it
one command:

  perf timeline -i perf.data --log app.log --csv power.csv
  perf timeline -i web.data -i db.data --span 'GET *' -o slow.svg

With -o the output is written to a temporary file and renamed, so that a
failure never leaves half a file in place of a good one.
---
tools/perf/builtin-timeline.c
tools/perf/Documentation/perf-timeline.txt
tools/perf/util/timeline/
