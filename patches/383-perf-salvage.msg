perf session: Read what is left of a cut-off or damaged file

The recording that matters most is often the one whose recorder was killed,
or whose disk filled up. Today such a file gives nothing if its data size
was never written, a SIGBUS if it is shorter than its header says, and one
bad record drops everything that was queued or follows.

Check the header, each feature and each record against the bytes that are
really there, before the code that trusts them runs. Leave out what fails,
find the next sound record, and tell the user how much is missing.
---
tools/perf/util/salvage/damage.c
tools/perf/util/salvage/damage.h
tools/perf/util/salvage/features.c
tools/perf/util/salvage/header.c
tools/perf/util/salvage/records.c
tools/perf/util/salvage/salvage.h
