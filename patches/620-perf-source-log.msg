perf tools: Read logs as their programs write them

Find the timestamp in a log's lines with no help from the user. The first
lines vote for a form and a place: a word, a logfmt key or a JSON member.
Only a stamp in that place starts an entry, so a date in a URL or in a
stack trace is left alone, and other lines belong to the entry before.

What was found and what was assumed is printed for each log.
---
tools/perf/util/source/log.h
tools/perf/util/source/json-scan.c
tools/perf/util/source/json-scan.h
tools/perf/util/source/log-detect.c
tools/perf/util/source/log-layout.c
tools/perf/util/source/log-layout.h
tools/perf/util/source/log.c
tools/perf/util/source/log-index.c
tools/perf/util/source/log-index.h
tools/perf/util/source/log-minute.h
tools/perf/util/source/log-minute.c
