perf mark: Add a command that writes markers

Let scripts label the phases of a build or a benchmark:

  perf mark "cache is warm"
  perf mark --counter clients 64
  perf mark --span link -- make vmlinux

With --span, perf stays as the command's parent in order to end the
span, and passes on signals and the exit status.  The command runs even
on a kernel without markers, so that a script need not check.
---
tools/perf/builtin-mark.c
tools/perf/include/perf/perf_marker.h
tools/perf/Documentation/perf-mark.txt
