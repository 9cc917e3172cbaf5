/* SPDX-License-Identifier: GPL-2.0 */
/* The series of a table, and the values that a row gives them. */
#ifndef __PERF_LOGS_TABLE_SERIES_H
#define __PERF_LOGS_TABLE_SERIES_H

#include "util/logs/table-layout.h"
#include "util/logs/table.h"

#define TABLE_SERIES_MAX	100000

struct hashmap;
struct series;

/* The series of one layout for one key. */
struct series_group {
	char *id;
	bool has_time;		/* in this pass */
	s64 time_ns;		/* of its last row */
	struct series *series[];	/* for each column, or NULL */
};

struct series_set {
	const struct source_spec *spec;
	struct series **series;
	unsigned int nr;
	struct hashmap *by_label, *groups;
	struct series_group *last_group;
	struct strbuf id, key;

	/* Of the last row. */
	struct table_value *values;
	unsigned int nr_values, values_size;

	bool counting;		/* the series' statistics are being gathered */
	struct tally bad_cells;
};

/* Functions that fail have printed why. */
int series_set__init(struct series_set *set, const struct source_spec *spec);
void series_set__exit(struct series_set *set);
void series_set__rewind(struct series_set *set);
const struct table_series *series_set__get(const struct series_set *set, unsigned int index);

/* Fills in @set->values from a row, making its series if they are new. */
int series_set__read(struct series_set *set, const struct table_layout *layout,
		     const struct cells *cells, bool interval, struct series_group **group);

#endif /* __PERF_LOGS_TABLE_SERIES_H */
