perf build: Link with jansson, libcsv and PCRE2

The commands that follow write JSON, read tables and match log lines with
named groups. Use the established libraries rather than parsers of our own.
---
