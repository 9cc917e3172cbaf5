perf tools: Add the marker event

Name PERF_COUNT_SW_MARKER "marker", in -e, perf list and attribute
dumps.  Its number is far past PERF_COUNT_SW_MAX, so it does not go into
the tables that are indexed by config.  After a colon the word stays an
ordinary name, or tracepoints such as user_events:marker would no longer
parse.

Every marker is wanted, with its text, so the event always has period 1
and raw data whatever -F and -c say for the other events.

Android's atrace already has a text form for spans, counters and
instants, which many programs write to trace_marker.  Use it for perf's
markers rather than invent another.

Names may contain '|', so values and cookies are taken from the right.
A counter's value may be followed by a unit.  Text that fits no form is
an instant, so parsing never fails.

Few users can change their kernel, and a system call is most of what a
marker costs.  So <perf/perf_marker.h>, which programs include, writes to
rings in a memfd of its own.  Add it, and a reader of that memory which
trusts nothing in it.
---
tools/perf/include/perf/perf_marker.h
tools/perf/util/marker/
