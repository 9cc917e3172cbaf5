perf data: Add wall time, markers and runs to JSON

Give each sample its wall time, its second clock and its marker text, where
it has them, and convert every run of a recording. All are new members, so
the version of the format stays.
---
tools/perf/Documentation/data-json.txt
