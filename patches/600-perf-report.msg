perf report: Look inside spans

"This one request was slow: what was it doing?" A profile of the whole run
cannot say, since that request is a thousandth of it. Add:

  --span GLOB   keep only the samples inside spans of that name
  --sort span   the innermost span of each sample
  --spans       count, total, mean, p50, p99 and max by name
  --slowest N   the longest spans, each beside the typical one

A slow request is often asleep, where no sample sees it, so split each
span's time by the context switches, or say how much is unexplained.

With --log and --match the spans come from a program's log instead of
markers. With power or energy readings, in the recording or from --csv,
each span also gets its joules.

With -o, --slowest writes an HTML page. perf diff --spans compares the
spans of two recordings, and marks the changes that are beyond chance.

Everything is done in the one pass over the records, so pipes work.
---
tools/perf/Documentation/clock-report-options.txt
tools/perf/Documentation/span-diff.txt
tools/perf/Documentation/span-filter-options.txt
tools/perf/Documentation/span-report-options.txt
tools/perf/Documentation/span-report.txt
tools/perf/Documentation/time-wall.txt
tools/perf/tests/shell/report-spans.sh
tools/perf/util/report/
