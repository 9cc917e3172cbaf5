perf latency: Write and read a run as perf.data

Store windows and gaps as samples of the hwlat tracepoints, so that any
perf script shows them. They are made from the ioctl's results, which
cannot be lost and belong to this run alone.

The settings, the machine and the CPUs that could not be measured go into
RAW samples of a dummy event. That needs no new record type or header
feature, either of which would break existing readers.
---
tools/perf/util/latency/samples.c
tools/perf/util/latency/samples.h
tools/perf/util/latency/recording.h
tools/perf/util/latency/recording-write.c
tools/perf/util/latency/recording-read.c
