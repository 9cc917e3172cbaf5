perf latency: Print a result as text, JSON, SVG and a comparison

One result has several printers. The text keeps the two summary lines and
the sample format of hwlatdetect, which scripts look for. A cause that the
machine cannot count is shown as unavailable, and never as zero.
---
tools/perf/util/latency/print.h
tools/perf/util/latency/words.c
tools/perf/util/latency/words.h
tools/perf/util/latency/text.c
tools/perf/util/latency/json.c
tools/perf/util/latency/svg.c
tools/perf/util/latency/diff.c
