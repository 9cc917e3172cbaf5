/* SPDX-License-Identifier: GPL-2.0 */
/* Uses a given amount of CPU time inside the calling function, on any machine. */
#ifndef BURN_H
#define BURN_H

#include <time.h>

/* Keeps a function whole and under its own name, even if another has the same code. */
#define DISTINCT __attribute__((__noipa__))

static double burn_loops_per_us;

static inline double clock_us(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

/* The stack slot gives a leaf function a frame, so that call chains have its caller. */
#define burn_loops(count)							\
	do {									\
		unsigned long left_ = (count), x_ = 1, slot_;			\
										\
		__asm__ __volatile__("" : "=m"(slot_));				\
		while (left_--) {						\
			x_ = x_ * 6364136223846793005UL + 1;			\
			__asm__ __volatile__("" : "+r"(x_));			\
		}								\
	} while (0)

#define burn_us(us)	burn_loops((us) * burn_loops_per_us)

/* The fastest of several tries is the one that nothing disturbed. */
static DISTINCT void burn_calibrate(void)
{
	const unsigned long loops = 200000;

	for (int i = 0; i < 20; i++) {
		double start_us = clock_us(CLOCK_MONOTONIC), rate;

		burn_loops(loops);
		rate = loops / (clock_us(CLOCK_MONOTONIC) - start_us);
		if (rate > burn_loops_per_us)
			burn_loops_per_us = rate;
	}
}

#endif /* BURN_H */
