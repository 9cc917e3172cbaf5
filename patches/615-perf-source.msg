perf tools: Add sources, the files that --log and --csv name

Logs and sensor tables have much in common. Both may be a pipe or gzipped,
may leave out the year, the date or the zone, may be on another clock, and
may be out of order. Add that common part, and one syntax for the settings
that a user may have to give:

  --log FILE,zone=Europe/Berlin,offset=-2s

A source is read twice. The first pass finds its range, settles what its
stamps leave out, and sets aside only the entries that come late. The
second streams the rest and merges those in. So a file that cannot be used
is refused before there is any output, and one in order needs no memory.
---
tools/perf/util/source/lines.c
tools/perf/util/source/lines.h
tools/perf/util/source/say.c
tools/perf/util/source/say.h
tools/perf/util/source/spec.c
tools/perf/util/source/ordered.c
tools/perf/util/source/ordered.h
tools/perf/util/source/timebase-account.c
tools/perf/util/source/timebase-guess.c
tools/perf/util/source/timebase-private.h
tools/perf/util/source/timebase-settle.c
tools/perf/util/source/timebase.c
tools/perf/util/source/timebase.h
