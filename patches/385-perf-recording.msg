perf session: Open every run of a recording

Give tools the names of a recording's runs, and a way to hold a session for
each. A run that cannot be read is left out with a warning, so that damage
to one does not cost the others.
---
tools/perf/util/runs/recording.c
tools/perf/util/runs/recording.h
tools/perf/util/runs/run-list.c
tools/perf/util/runs/run-list.h
