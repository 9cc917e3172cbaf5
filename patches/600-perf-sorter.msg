perf tools: Add a stable sort that spills to a file

Logs and recordings can be far larger than memory, and some of what is in
them is out of order. Add a sort of variable-length records by time that
keeps to a memory budget, writes sorted runs to an unnamed temporary file
beyond it, and merges them on reading. Records of equal time keep the
order in which they were added.
---
tools/perf/util/source/scratch.c
tools/perf/util/source/scratch.h
tools/perf/util/source/sorter.c
tools/perf/util/source/sorter.h
