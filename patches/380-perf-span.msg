perf tools: Match markers into spans

A span is the time between a begin and an end marker. Add the logic that
pairs them, says which spans cover a thread at the current moment, and
splits each span's time into running, preempted and blocked.

It works in one pass, so it can read a pipe. Each thread and process has
running totals, and a span's share is their difference at its two ends:
a sample or a switch costs the same however many spans are open.

A missing marker must not make later ends pair with the wrong begins. The
kernel reports a loss late, and only on the CPU where it happened, so work
out beforehand when records can be missing and from which threads. That
time is unknown, and a span that is open then is completed only by an end
that proves to be its own.
---
tools/perf/util/span/
