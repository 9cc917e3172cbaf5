perf script: Read all runs of a recording

Print one run after the other, each with its own events, clocks and
symbols. The fields are checked against every run first, so that output
does not stop half way. A script or a dlfilter is started once and sees
them all.
---
