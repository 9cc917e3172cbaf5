perf evsel: Fall back to user call chains when the kernel's are refused

The kernel wants the privilege to profile it for any call chain that
does not set exclude_callchain_kernel, even on an event that has
exclude_kernel.  perf sets that bit only for --user-callchains, so with
perf_event_paranoid=2 an unprivileged "perf record -g" fails.

Retry with the bit set, as is done for exclude_kernel itself.
---
