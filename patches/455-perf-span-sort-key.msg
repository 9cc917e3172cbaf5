perf hists: Add a span sort key

Let a tool name the span that a sample lies in, in its addr_location, and
sort by that. Names are interned, so adding a sample compares addresses;
only the output is ordered by text. They come from the profiled program,
so they are escaped, and the column is cut between characters.
---
tools/perf/util/span/sort-key.c
tools/perf/util/span/sort-key.h
