/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LOGS_TABLE_READER_H
#define __PERF_LOGS_TABLE_READER_H

#include "util/logs/ordered.h"
#include "util/logs/table/rows.h"
#include "util/logs/table/series.h"
#include "util/logs/timebase.h"

struct table_reader {
	const struct source_spec *spec;
	struct ordered ordered;
	struct lines lines;
	struct stamp_choice choice;
	struct table_rows rows;
	struct series_set set;
	struct timebase timebase;
	struct source_info info;

	/* The usable layout with the most rows. NULL if the table has no rows. */
	struct table_layout *main;
	bool comma_assumed;

	/* The last two different times, in the order of the file. */
	s64 time_ns, time_before_ns;
	int nr_times;
	struct tally timeless;
};

/* Reads the file through to learn its layouts. Prints why it fails. */
int table_reader__study(struct table_reader *reader);
int table_reader__account(const struct table_reader *reader);

#endif /* __PERF_LOGS_TABLE_READER_H */
