/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CLOCKS_CURVE_H
#define __PERF_CLOCKS_CURVE_H

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>

/**
 * struct clock_pair - one reading of a clock against the reference clock
 * @ref_ns:   the reference clock
 * @value:    the other clock, in its own unit
 * @error_ns: how far @ref_ns may be from the instant at which @value was read
 * @jump:     set by the curve: the clock jumped since the previous pair
 * @suspend_ns: when the machine was suspended since the previous pair, or 0
 */
struct clock_pair {
	u64	ref_ns;
	u64	value;
	u32	error_ns;
	bool	jump;
	u64	suspend_ns;
};

/**
 * struct clock_curve - a clock that drifts against the reference clock
 * @pairs:    the readings, by rising ref_ns
 * @nr:	      their number
 * @alloc:    room in @pairs
 * @cycles:   the unit is not the nanosecond, so the usual rate is unknown
 * @steady:   nobody can set this clock, so a small surprise is a slew of the
 *	      reference clock and no jump
 * @backward: some value is below its predecessor
 *
 * Zero-initialize it. Between two pairs the clock is taken to run evenly,
 * unless it jumped: then each side continues at its own rate up to the jump.
 */
struct clock_curve {
	struct clock_pair	*pairs;
	size_t			nr;
	size_t			alloc;
	bool			cycles;
	bool			steady;
	bool			backward;
};

/**
 * struct clock_jump - a discontinuity, somewhere between two pairs
 * @from_ns: the last reading before it, on the reference clock
 * @to_ns:   the first reading after it
 * @size:    in the clock's unit
 */
struct clock_jump {
	u64	from_ns;
	u64	to_ns;
	s64	size;
};

/**
 * struct clock_curve_stats - what the pairs say about a clock
 * @rate:	units for each nanosecond of the reference, jumps left out
 * @error_ns:	bound on a translation's error, except between a jump's pairs
 * @stopped_ns: for how long the clock stood still
 */
struct clock_curve_stats {
	double	rate;
	u64	error_ns;
	u64	stopped_ns;
};

/* Receives a reference time; @exact is false where the value was jumped over. */
typedef void (*clock_match_fn)(void *ctx, u64 ref_ns, bool exact);

/* Returns 0, -ENOMEM, or -EINVAL for a pair that is not later than the last. */
int clock_curve__add(struct clock_curve *curve, const struct clock_pair *pair);
void clock_curve__exit(struct clock_curve *curve);

/* All of these need at least one pair. */
u64 clock_curve__value(const struct clock_curve *curve, u64 ref_ns);
void clock_curve__solve(const struct clock_curve *curve, u64 value, clock_match_fn fn, void *ctx);
bool clock_curve__next_jump(const struct clock_curve *curve, size_t *pos, struct clock_jump *jump);
void clock_curve__stats(const struct clock_curve *curve, struct clock_curve_stats *stats);

#endif /* __PERF_CLOCKS_CURVE_H */
