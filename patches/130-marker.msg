perf/core: Add PERF_COUNT_SW_MARKER, samples written by user space

A program has no cheap way to say what it is doing in its own profile.
trace_marker does not reach perf, and user_events needs privilege and
registration.

Add a software event whose raw data is a text. PERF_EVENT_IOC_INJECT puts
one sample into one event, after Pawel Moll's proposal of 2014. A write to
/dev/perf-marker goes to every marker event that watches the writer, so the
writer needs neither privilege nor the recorder's file descriptor. A
read-only page tells it whether to bother.

Markers come in pairs, so they are never throttled or sampled: frequency
mode is refused, and the period is 1.
---
include/uapi/linux/perf_marker.h
kernel/events/marker.c
kernel/events/marker.h
