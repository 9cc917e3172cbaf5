perf tools: Add the marker event

Name PERF_COUNT_SW_MARKER "marker", in -e, perf list and attribute
dumps.  Its number is far past PERF_COUNT_SW_MAX, so it does not go into
the tables that are indexed by config.  After a colon the word stays an
ordinary name, or tracepoints such as user_events:marker would no longer
parse.

Every marker is wanted, with its text, so the event always has period 1
and raw data whatever -F and -c say for the other events.
---
tools/perf/util/marker.c
tools/perf/util/marker.h
