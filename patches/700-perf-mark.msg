perf mark: Add a command that writes markers

Let scripts label the phases of a build or a benchmark:

  perf mark "cache is warm"
  perf mark --counter clients 64
  perf mark --span link -- make vmlinux

With --span, perf stays as the command's parent in order to end the
span, and passes on signals and the exit status.  It writes as any program
does, through <perf/perf_marker.h>, so it works on any kernel.

Other languages get the header's calls from libperf_marker.so, and Python
a module whose spans are right in threads and under asyncio.
---
tools/perf/libperf_marker/
tools/perf/builtin-mark.c
tools/perf/Documentation/perf-mark.txt
tools/perf/tests/shell/mark.sh
