perf tools: Add helpers for text, wall times and clocks

These three folders need no session, so they are tested from tables.

text/: Markers, log lines and span names are chosen by whoever wrote them.
Printed as they are, they can clear a terminal, forge a line of output, or
break the JSON, XML or CSV around them. One module makes such bytes safe
in each of those places, and leaves valid UTF-8 alone. Beside it are exact
decimals, an array that grows, an interning table, and writers of JSON and
SVG.

walltime/: People paste a time from a log in whatever spelling the log
uses, so logs and the command line share one table of forms, and one
grammar of durations. The parser is told which stretches its input covers.
That settles the day of a bare time of day, and lets it say when a time
occurred twice or lies outside the input.

clocks/: perf keeps one pair of clock readings, so its wall times are wrong
by the whole of any later step or suspend.  REALTIME, BOOTTIME and TAI are
MONOTONIC plus an offset that changes only at a step, so a copy of the
kernel's log of steps gives them exactly.  Without that log,
TFD_TIMER_CANCEL_ON_SET tells of a step a little late, and the stretch in
which it may have happened is recorded.  Clocks that drift are interpolated
between bracketed pairs, with an error bound.  Samples ignore time
namespaces and clock_gettime() does not, so the namespace's offsets are
taken out of every reading.
---
tools/perf/util/text/
tools/perf/util/walltime/
tools/perf/Documentation/clock-anchors.txt
tools/perf/util/clocks/
