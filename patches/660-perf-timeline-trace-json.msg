perf timeline: Add the Trace Event printer

Write the JSON format that Perfetto and speedscope open, as a stream.

Its times are microseconds in a double, which cannot hold nanoseconds
since the epoch, so they count from an origin that the file states.
speedscope reads either the format's section of samples or its events,
never both, so sampled stacks are written as slices.  The format has one
space of pids; those that several machines or boots share are renumbered.
---
tools/perf/util/timeline/trace-json.c
tools/perf/util/timeline/trace-tracks.c
tools/perf/util/timeline/trace-tracks.h
