perf test: Add cases for the log and table readers

Each case is a small file, the settings to read it with, perhaps a made-up
recording, and either the times and values that must come out or the
message that must refuse it. The sorter gets a seeded test at budgets that
make it spill.
---
tools/perf/tests/source-case.c
tools/perf/tests/source-case.h
tools/perf/tests/source-log.c
tools/perf/tests/source-sorter.c
tools/perf/tests/source-table.c
