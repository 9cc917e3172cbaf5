/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LOGS_TABLE_PERF_STAT_H
#define __PERF_LOGS_TABLE_PERF_STAT_H

#include "util/logs/table/cells.h"

/* The columns that a row of perf stat -I is brought into. */
enum {
	PERF_STAT_TIME,
	PERF_STAT_KEY,
	PERF_STAT_EVENT,
	PERF_STAT_UNIT,
	PERF_STAT_VALUE,
	PERF_STAT_COLUMNS
};

/* Returns false, and changes nothing, if it is no such row. */
bool perf_stat_row__arrange(struct cells *cells);
/* A further metric of the event in the row before. */
bool perf_stat_row__is_metric(const struct cells *cells);

#endif /* __PERF_LOGS_TABLE_PERF_STAT_H */
