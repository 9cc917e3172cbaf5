/* SPDX-License-Identifier: GPL-2.0 */
/* Tells a table's rows of data from its titles and headers, and gives each its layout. */
#ifndef __PERF_LOGS_TABLE_ROWS_H
#define __PERF_LOGS_TABLE_ROWS_H

#include "util/logs/table/layout.h"

/* A row of text that may turn out to be a header. */
struct header {
	char **cell;
	unsigned int nr;
	u64 line;
	u64 close;		/* a bit for each heading that is one space from the last */
	bool has_time;		/* some heading is a time's */
	bool comment;		/* it starts with # */
	bool stamped;		/* it starts with a stamp, as sar's do */
};

struct table_rows {
	struct cells cells;
	struct list_head layouts;
	unsigned int nr_layouts;
	bool perf_stat;

	struct table_layout *layout;	/* of the row in @cells */
	char block_time[64];		/* the last stamp that had a line to itself */
	struct stamp banner;		/* the date in sysstat's, if one has just been passed */
	u64 banner_line;
	struct header headers[2];	/* since the last row of data; the later is [1] */
	bool started;			/* there has been a row of data */
	struct tally titles;		/* text above the first header */
	struct tally strange;		/* other lines that are neither header nor data */
	struct tally misfits;		/* rows with a wrong number of cells */
};

/* Functions that fail have printed why. */
int table_rows__init(struct table_rows *rows, struct lines *lines,
		     const struct stamp_choice *choice);
void table_rows__exit(struct table_rows *rows);
int table_rows__rewind(struct table_rows *rows);
/* Returns 1 with a row of data in @rows->cells, or 0 at the end. */
int table_rows__next(struct table_rows *rows);

#endif /* __PERF_LOGS_TABLE_ROWS_H */
