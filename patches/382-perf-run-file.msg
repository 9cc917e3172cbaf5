perf data: Define a file that holds several runs

A recording that goes on after a reboot has a new kernel address, new pids,
new event IDs and a clock that starts again. Records from both sides cannot
share a header, so keep each run whole, with a header of its own, and chain
the headers through the unused event_types section.

A session still reads one run, named FILE@N. Opening the file by its bare
name is refused, and the file has a magic of its own, so that neither an
older perf nor a command that knows nothing of runs passes off the first
run as the whole recording.
---
tools/perf/Documentation/perf.data-runs-format.txt
tools/perf/util/runs/run-file.c
tools/perf/util/runs/run-file.h
