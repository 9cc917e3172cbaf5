perf/core: Add PERF_SAMPLE_CLOCK_RAW, a second timestamp

An event has one clock, events that share a buffer must agree on it, and
hardware events can only choose between the monotonic ones. So a sample
cannot be related to a device or a log that keeps another time.

Let any event append one u64 to its samples, from CLOCK_MONOTONIC_RAW or
from the clock that bits 57 to 59 of sample_type select. It is read next to
PERF_SAMPLE_TIME with the NMI-safe accessors, so that each sample is also a
pair for translating between the two clocks.

The idea of a raw monotonic timestamp in samples is Pawel Moll's (2014).
---
kernel/events/sample_clock.c
kernel/events/sample_clock.h
