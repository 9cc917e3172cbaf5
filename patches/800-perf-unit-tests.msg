perf test: Add suites for clocks, spans, logs and latency

These modules take values in and give values out, so tables of cases cover
what a test machine cannot produce: leap seconds, lost records, firmware.
The suites are listed after the shell tests, whose numbers stay as they
are.
---
tools/perf/tests/time/
