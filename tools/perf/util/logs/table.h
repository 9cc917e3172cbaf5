/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a table of sensor readings as named series, a row at a time in time order. */
#ifndef __PERF_LOGS_TABLE_H
#define __PERF_LOGS_TABLE_H

#include "util/logs/source.h"
#include "util/logs/table/unit.h"

struct table_reader;

/* One column, for one value of the key columns. The strings are the file's: escape them. */
struct table_series {
	unsigned int index;	/* from 0, dense */
	const char *name;	/* "power.draw" */
	const char *key;	/* "index=0", "CPU=all", or "" */
	const char *label;	/* "power.draw[index=0]": unique in the table */
	const char *unit;	/* "mW", or "" */
	enum table_quantity quantity;
	double scale;
	bool interval;		/* each value describes the interval that ends at its row */
	u64 nr_values;		/* that are available */
	double min, max;	/* of those */
};

struct table_value {
	const struct table_series *series;
	double value;		/* in series->unit; finite */
	bool available;		/* false for [N/A], <not counted>, an empty cell */
};

struct table_row {
	s64 time_ns;		/* wall time, if source_info.on_wall */
	/*
	 * The row describes (start_ns, time_ns]. Equal to @time_ns for a reading
	 * at an instant, and for a first interval whose start is not known.
	 */
	s64 start_ns;
	bool since_boot;	/* the first row of vmstat and iostat: averages since boot */
	u64 line;
	const char *key;	/* that of all its series */
	const struct table_value *values;	/* valid until the next call */
	unsigned int nr_values;
};

/* As log_reader__open(). All series are known, and stay valid, once it returns. */
int table_reader__open(struct table_reader **reader, const struct source_spec *spec,
		       struct source_context *ctx);
const struct source_info *table_reader__info(const struct table_reader *reader);
unsigned int table_reader__nr_series(const struct table_reader *reader);
const struct table_series *table_reader__series(const struct table_reader *reader,
						unsigned int index);

/* Returns 1 and the next row, 0 at the end, or a negative errno after printing why. */
int table_reader__next(struct table_reader *reader, struct table_row *row);
int table_reader__rewind(struct table_reader *reader);
void table_reader__close(struct table_reader *reader);

#endif /* __PERF_LOGS_TABLE_H */
