MAINTAINERS: Add the files of perf's clocks, markers and latency window

The sources under kernel/events/ and tools/perf/ are covered already. Put
the new headers and documents with perf, and the step log with timekeeping.
---
