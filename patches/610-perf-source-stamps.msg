perf tools: Parse the timestamps that other programs write

To set a log beside a profile, perf has to read the log's timestamps as
they are. Add a table of the forms in common use, and an interpreter for
their strptime-like patterns that users' own patterns share.

strptime() and mktime() are not used: they know nothing of fractions, and
take several times as long as reading the line. The parser remembers the
last stamp as far as its seconds, a zone's offset is looked up once for
two days, and numbers are read as integers, because a double cannot hold
the nanoseconds since the epoch.
---
tools/perf/util/source/calendar.h
tools/perf/util/source/decimal.c
tools/perf/util/source/decimal.h
tools/perf/util/source/source.h
tools/perf/util/source/stamp-parse.c
tools/perf/util/source/stamp.c
tools/perf/util/source/stamp.h
tools/perf/util/source/unit.c
tools/perf/util/source/unit.h
tools/perf/util/source/zone.c
tools/perf/util/source/zone.h
tools/perf/util/source/text.h
