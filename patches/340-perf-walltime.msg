perf tools: Add parsers and printers for wall times

People know when something went wrong by the clock on the wall, and paste
that time from a log in whatever spelling the log uses. So logs and the
command line share one table of forms, and one grammar of durations. A range
may also have a time of day alone, an open end or a length.

The parser is told which stretches of wall time its input covers. That
settles the day of a bare time of day, and lets it say when a time occurred
twice or lies outside the input. It needs no session, so it is tested from
tables.
---
tools/perf/util/walltime/
