perf/core: Let user space read perf's clocks and the clock steps

perf's default clock cannot be read from user space, so nothing that a
program notes can be placed among its samples.

Make /dev/perf-clock a dynamic POSIX clock for the default clock, and each
event's file descriptor one for that event's clock, as Pawel Moll proposed
in 2013. Neither can be set or adjusted.

Reading the device gives the log of clock steps, with which a recorder
needs no privilege to know the exact wall time of a monotonic timestamp.
---
include/linux/perf_clock.h
include/uapi/linux/perf_clock.h
kernel/events/clock.c
