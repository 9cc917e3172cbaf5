perf session: Read a recording with its runs, clocks and damage

A recording that goes on after a reboot has a new kernel address, new pids,
new event IDs and a clock that starts again. Records from both sides cannot
share a header, so keep each run whole, with a header of its own, and chain
the headers through the unused event_types section.

A session still reads one run, named FILE@N. Opening the file by its bare
name is refused, and the file has a magic of its own, so that neither an
older perf nor a command that knows nothing of runs passes off the first
run as the whole recording.

The recording that matters most is often the one whose recorder was killed,
or whose disk filled up. Today such a file gives nothing if its data size
was never written, a SIGBUS if it is shorter than its header says, and one
bad record drops everything that was queued or follows.

Go on where the reader would give up: fit the header to the bytes that are
really there, find the next record after damage, and pass over what only a
newer perf knows. Tell the user what is missing, and tell readers when.
---
tools/perf/Documentation/perf.data-runs-format.txt
tools/perf/util/recording/
