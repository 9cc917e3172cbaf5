perf tools: Place logs and tables by a recording

A log may leave out its year or date, or count from boot or from the start
of its process, and a meter has a clock of its own that only a marker ties
to anything. Answer the readers' questions about these from recordings.

The answers are needed before the command's own pass over the events, so
each run is opened in a session of its own. Its records are read only to
find a marker or the start of a process.
---
tools/perf/util/source/recording.c
tools/perf/util/source/recording.h
