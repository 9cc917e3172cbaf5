perf tools: Add perf_marker.h for programs that write markers

Add and install a header with nothing to link, dual-licensed so that any
program may include it.

While nobody listens a marker is two loads and a branch, on the page
that the kernel shares for the purpose.  Otherwise it is one system
call.  That is an ioctl, because a library cannot stop its host from
closing every descriptor, and a write() would then land in whichever
file took the number.  There are no locks, so it works in signal
handlers and after fork().
---
tools/perf/include/perf/perf_marker.h
