perf tools: Parse marker text in the atrace grammar

Android's atrace already has a text form for spans, counters and
instants, which many programs write to trace_marker.  Use it for perf's
markers rather than invent another.

Names may contain '|', so values and cookies are taken from the right.
A counter's value may be followed by a unit.  Text that fits no form is
an instant, so parsing never fails.
---
tools/perf/util/marker-grammar.c
tools/perf/util/marker-grammar.h
tools/perf/tests/marker-grammar.c
