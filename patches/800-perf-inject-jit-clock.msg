perf inject: Put a jitdump on the clock of the samples

A jitdump is stamped with CLOCK_MONOTONIC or the TSC. Where a recording has
a clock map, use it: the samples may then be on any clock, and the JIT may
share a time namespace with the recorder, whose offset samples ignore.

Also expand compressed records, or the jitdump's mmap is never seen, and do
not label the copy of a directory as one.
---
tools/perf/util/jit-clock.h
