perf inject, evlist, buildid-list: Take every run of a recording

Inject copies each run by itself and joins the copies, so that --jit and
the build-ID options work on a file with several. A --compat copy is for
readers that know nothing of runs, so there each stays a file of its own.

The two listings go through the runs in turn, which lets perf archive pack
the binaries of them all.
---
tools/perf/util/runs/copies.c
tools/perf/util/runs/copies.h
