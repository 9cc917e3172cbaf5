perf record: Add --append, which works across reboots

A problem that shows once in several boots needs one recording of them all.
The old --append went because it mixed the records of different runs under
one header. This one adds a whole run to the end of the file.

The earlier runs are not rewritten: three words of their headers lead to
the new one, and are set once its own header is on disk. So a full disk or
a SIGKILL costs at most the tail of the new run, and a run that never
starts is taken back. Every recorder now holds a lock on its output, so
that nobody appends to a file that is still growing.
---
tools/perf/Documentation/record-append.txt
tools/perf/util/runs/append.c
tools/perf/util/runs/append.h
