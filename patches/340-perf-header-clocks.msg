perf header: List a recording's clocks and steps

A translated time is only as useful as its error is known. Show each clock
with its drift and error bound, each step with its size, and every stretch
that lost steps or a jump leave unsure.
---
tools/perf/util/clocks/clock-print.c
tools/perf/util/clocks/clock-print.h
