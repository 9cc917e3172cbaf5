/* SPDX-License-Identifier: GPL-2.0 */
/* What one cell of a table holds. */
#ifndef __PERF_LOGS_TABLE_CELL_H
#define __PERF_LOGS_TABLE_CELL_H

#include "util/text/decimal.h"
#include "util/text/scan.h"
#include "util/logs/table/unit.h"

/* A number as people and spreadsheets write it: "-1.234,5 mW". */
struct numeral {
	struct decimal number;	/* with a doubtful mark taken as decimal */
	struct text unit;
	char point;		/* the decimal mark that it proves, or 0 */
	char doubtful;		/* the mark in 1,234 or 1.234, or 0 */
};

bool numeral__parse(struct numeral *numeral, struct text cell);

/* Its value where @point is the decimal mark. */
static inline struct decimal numeral__value(const struct numeral *numeral, char point)
{
	struct decimal number = numeral->number;

	if (numeral->doubtful && numeral->doubtful != point)
		number.exponent += 3;
	return number;
}

/* [N/A], <not counted>, #DIV/0! and the like. */
bool cell__is_missing(struct text cell);

/* Splits "power.draw [W]", "Current(uA)" or "energy_uj" into a name and a unit. */
struct text heading__split(struct text heading, struct unit *unit);

enum time_rank {
	TIME_UNLIKELY,
	TIME_MAYBE,	/* "System Time", "ms" */
	TIME_SURELY,
};

/* How much a heading sounds like that of the time column. */
enum time_rank heading__time_rank(struct text heading);

#endif /* __PERF_LOGS_TABLE_CELL_H */
