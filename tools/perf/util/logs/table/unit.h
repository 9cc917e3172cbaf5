/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LOGS_TABLE_UNIT_H
#define __PERF_LOGS_TABLE_UNIT_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>

enum table_quantity {
	TABLE_OTHER,
	TABLE_POWER,	/* value * scale is watts */
	TABLE_ENERGY,	/* joules: used in the row's interval, or a running total if it has none */
	TABLE_CURRENT,	/* amperes */
	TABLE_VOLTAGE,	/* volts */
	TABLE_TIME,	/* seconds */
	TABLE_SIZE,	/* bytes */
};

#define UNIT_NAME_SIZE	24

struct unit {
	char name[UNIT_NAME_SIZE];	/* its usual spelling, if it is known */
	enum table_quantity quantity;
	double scale;
};

/* Returns whether the unit is known. If not, @unit has its name as written. */
bool unit__parse(struct unit *unit, const char *s, size_t len);

#endif /* __PERF_LOGS_TABLE_UNIT_H */
