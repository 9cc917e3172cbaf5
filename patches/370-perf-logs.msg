perf tools: Read logs and tables as their programs write them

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
tools/perf/Documentation/source-options.txt
tools/perf/util/logs/
