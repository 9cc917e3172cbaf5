/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_REPORT_SPAN_METERS_H
#define __PERF_REPORT_SPAN_METERS_H

#include "util/span/energy.h"

struct marker;
struct source_context;
struct source_spec;
struct span_instance;

/**
 * struct span_meter - one source of power or energy readings
 * @name:      not escaped
 * @on_wall:   it is a table, with one curve in wall time; else each run has a
 *	       curve on its own clock
 * @curves:    those
 * @nr_curves: how many
 * @alloc_curves: room in @curves
 */
struct span_meter {
	char			*name;
	bool			on_wall;
	struct energy_curve	*curves;
	size_t			nr_curves;
	size_t			alloc_curves;
};

/* All zeroes is an empty list. */
struct span_meters {
	struct span_meter	*meters;
	size_t			nr;
	size_t			alloc;
};

/* Takes a counter marker if its unit is one of power or energy. Returns 0 or -ENOMEM. */
int span_meters__add_counter(struct span_meters *meters, u32 run, u64 time_ns,
			     const struct marker *marker);

/* Returns 0, or a negative errno after printing the cause, unless that is -ENOMEM. */
int span_meters__add_table(struct span_meters *meters, const struct source_spec *spec,
			   struct source_context *ctx);

void span_meters__exit(struct span_meters *meters);

/* All that the meter measured while the span lasted, or NAN. */
double span_meter__joules(const struct span_meter *meter, const struct span_instance *instance);

#endif /* __PERF_REPORT_SPAN_METERS_H */
