perf tools: Read a span from a line of a log

Most servers write no markers, but do log each request as it ends, with
how long it took and often which thread served it. Take those from the
named groups of a regular expression.

A log's stamps are cut to some resolution. A window of only a few such
steps could miss the very thing that it is meant to show, so widen it, and
say so.
---
tools/perf/tests/span-log-match.c
tools/perf/util/span/log-match.c
tools/perf/util/span/log-match.h
tools/perf/util/span/took.c
tools/perf/util/span/took.h
