perf evsel: Don't give up the kernel's features for a PMU's refusal

The msr and IBS PMUs, and so precise events on AMD, return EINVAL for
exclude_guest.  Before perf finds that out, it switches off every newer
feature in turn.  That costs all events PERF_FORMAT_LOST, and with -k it
ends in "clockid feature not supported".

If a dummy event shows that the kernel has those features, try without
exclude_guest first, and do not blame a clock that every PMU takes.
Where the clock is to blame, say which ones work.
---
