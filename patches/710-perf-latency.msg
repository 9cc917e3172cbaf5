perf latency: Add a command that qualifies a machine for real time

hwlatdetect and rtla hwnoise change global tracer state, and neither exit
status tells a breach from both a pass and a crash. Add a command that
takes hwlatdetect's options, gives each gap its length in nanoseconds, its
wall time and its cause, and exits with a verdict: 0 for a pass, 2 for a
breach, 3 if a CPU could not be measured, and 1 for an error.

'record', 'report' and 'diff' keep a run, and compare two.
---
tools/perf/builtin-latency.c
tools/perf/Documentation/perf-latency.txt
tools/perf/util/latency/
