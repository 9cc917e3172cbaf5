perf data: Add wall time, markers and runs to JSON

Give each sample its wall time, its second clock and its marker text, where
it has them, convert every run of a recording, and say what a damaged one
lacks. All are new members, so the version of the format stays.

The output is no more readable than the recording, and is valid JSON
whatever bytes that holds.
---
tools/perf/Documentation/data-json.txt
