/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A log of the steps of CLOCK_REALTIME, CLOCK_BOOTTIME and CLOCK_TAI.
 */
#ifndef _LINUX_CLOCK_STEPS_H
#define _LINUX_CLOCK_STEPS_H

#include <linux/types.h>
#include <linux/wait.h>

struct __kernel_timex;
struct timekeeper;

/**
 * struct clock_step - the clocks' offsets from CLOCK_MONOTONIC after a step
 * @seq:	    number of the step; the offsets at boot are step 1
 * @mono_ns:	    when it happened
 * @real_offset_ns: offset of CLOCK_REALTIME
 * @boot_offset_ns: offset of CLOCK_BOOTTIME
 * @tai_offset_ns:  offset of CLOCK_TAI
 * @real_step_ns:   change of @real_offset_ns
 */
struct clock_step {
	u64	seq;
	u64	mono_ns;
	s64	real_offset_ns;
	s64	boot_offset_ns;
	s64	tai_offset_ns;
	s64	real_step_ns;
};

/* Woken some time after each step. */
extern wait_queue_head_t clock_steps_wait;

u64 clock_steps_latest(void);
bool clock_steps_get(u64 seq, struct clock_step *step);

#ifdef CONFIG_CLOCK_STEPS
void clock_steps_log(const struct timekeeper *tk);
void clock_steps_trace_adjust(const struct __kernel_timex *txc, s64 offset);
#else
static inline void clock_steps_log(const struct timekeeper *tk) { }
static inline void clock_steps_trace_adjust(const struct __kernel_timex *txc, s64 offset) { }
#endif

#endif /* _LINUX_CLOCK_STEPS_H */
