timekeeping: Log clock steps, and trace steps and adjustments

CLOCK_REALTIME, CLOCK_BOOTTIME and CLOCK_TAI differ from CLOCK_MONOTONIC by
offsets that change only when the clock is set, at a leap second and on
resume. User space can learn that a step has happened, from a timerfd, but
not when: timestamps near it cannot be converted.

Keep the last 256 steps, each with its exact monotonic time and the new
offsets. The write section only stores the entry. The tracepoint and the
wake-up are deferred, since either may read the clock.

Also trace what adjtimex() changes, as David Ahern proposed in 2015.
---
include/linux/clock_steps.h
include/trace/events/timekeeping.h
kernel/time/clock_steps.c
