perf build: Add a feature test for PCRE2

perf report will make spans of the log lines that match a regular
expression. That needs named groups, which POSIX expressions lack. Without
the library, or with NO_LIBPCRE2=1, everything else works and --match says
what is missing.
---
tools/build/feature/test-libpcre2.c
