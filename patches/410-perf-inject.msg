perf inject: Add --compat, for a copy that an older perf reads

Recordings get sent to people who run their distribution's perf. Version
6.1 refuses today's attributes for their size, an unknown sample bit costs
a reader all event names, and some readers stop at an unknown software
event.

Write 128-byte attributes without PERF_SAMPLE_CLOCK_RAW, strip that from
the samples, and relabel markers as BPF output, whose raw data every perf
shows. Build IDs are carried over, so that the copy has the same symbols.

Any copy keeps its original's runs and clock anchors, and notes where that
was damaged. A jitdump's times are translated to the samples' clock.
---
tools/perf/Documentation/inject-compat.txt
tools/perf/tests/shell/inject-compat.sh
