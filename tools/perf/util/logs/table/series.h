/* SPDX-License-Identifier: GPL-2.0 */
/* The series of a table, and the values that a row gives them. */
#ifndef __PERF_LOGS_TABLE_SERIES_H
#define __PERF_LOGS_TABLE_SERIES_H

#include "util/logs/table/layout.h"
#include "util/logs/table.h"
#include "util/text/intern.h"

#define TABLE_SERIES_MAX	100000

struct series;

/* The series of one layout for one key. */
struct series_group {
	bool has_time;		/* in this pass */
	s64 time_ns;		/* of its last row */
	struct series **series;	/* for each column, or NULL */
};

struct series_set {
	const struct source_spec *spec;
	struct intern_table all;	/* by label */
	struct intern_table groups, strings;
	struct strbuf id, key;

	/* Of the last row. */
	struct table_value *values;
	size_t nr_values, values_alloc;

	bool counting;		/* the series' statistics are being gathered */
	struct tally bad_cells;
};

void series_set__init(struct series_set *set, const struct source_spec *spec);
void series_set__exit(struct series_set *set);
void series_set__rewind(struct series_set *set);
const struct table_series *series_set__get(const struct series_set *set, unsigned int index);

/* Fills in @set->values from a row, making its series if they are new. Prints why it fails. */
int series_set__read(struct series_set *set, const struct table_layout *layout,
		     const struct cells *cells, bool interval, struct series_group **group);

#endif /* __PERF_LOGS_TABLE_SERIES_H */
