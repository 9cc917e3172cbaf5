/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SPAN_ENERGY_H
#define __PERF_SPAN_ENERGY_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>

struct energy_point;

/* Energy over time, from one meter's readings. All zeroes is an empty curve. */
struct energy_curve {
	struct energy_point	*points;
	size_t			nr;
	size_t			alloc;
	/* The last power or total; NAN after a reading that was not available */
	double			last_reading;
};

/*
 * Add readings of one kind, in time order; a value of NAN was not available.
 * These return 0 or -ENOMEM.
 */

/* Power at an instant. It is taken to change evenly up to the next reading. */
int energy_curve__add_power(struct energy_curve *curve, s64 time_ns, double watts);
/* A running total. Across a drop, which is a wrap or a reset, the energy is unknown. */
int energy_curve__add_total(struct energy_curve *curve, s64 time_ns, double joules);
/* What was used between two times. */
int energy_curve__add_interval(struct energy_curve *curve, s64 start_ns, s64 end_ns, double joules);

/* The energy used between two times, or NAN unless the readings cover all of that. */
double energy_curve__joules(const struct energy_curve *curve, s64 begin_ns, s64 end_ns);

/* The mean time between readings, or 0. */
u64 energy_curve__step_ns(const struct energy_curve *curve);

void energy_curve__exit(struct energy_curve *curve);

#endif /* __PERF_SPAN_ENERGY_H */
