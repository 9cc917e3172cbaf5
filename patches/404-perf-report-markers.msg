perf report: Keep markers out of the profile's way

Recording markers should not change what a plain perf report shows.  As
things are, it would add a second table in stdio, and make the TUI start
at the menu of events.

Leave marker samples out of the histograms when the recording has
another event.  Markers that were recorded alone, or in a group, still
get a profile of the code that wrote them.
---
tools/perf/util/marker-report.c
tools/perf/util/marker-report.h
