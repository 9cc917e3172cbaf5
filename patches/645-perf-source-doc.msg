perf docs: Describe the settings of --log and --csv

They are the same in every command that takes a log or a table, so they
are a section of their own for a manual page to include.
---
tools/perf/Documentation/source-options.txt
