perf tools: Add helpers to read, keep and write text

Markers, log lines and span names are chosen by whoever wrote them, not
by the person who reads the profile.  Printed as they are, they can
clear a terminal, forge a line of output, reorder what follows, or break
the JSON, XML or CSV around them.

Add one module that makes such bytes safe in each of those places and
leaves valid UTF-8 alone.  Whole logs go through it, so it looks for the
rare byte that needs work 16 bytes at a time.

Beside it go the small parts that later patches share: exact decimals, an
array that grows, an interning table, and writers of JSON and SVG.
---
tools/perf/util/text/
