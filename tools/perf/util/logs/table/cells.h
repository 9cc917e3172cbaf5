/* SPDX-License-Identifier: GPL-2.0 */
/* Splits the lines of a table into cells. Functions that fail have printed why. */
#ifndef __PERF_LOGS_TABLE_CELLS_H
#define __PERF_LOGS_TABLE_CELLS_H

#include "util/strbuf.h"
#include "util/logs/lines.h"
#include "util/walltime/stamp.h"

#define CELLS_MAX	16384

struct cells {
	struct lines *lines;
	/* With ' ', runs of blanks separate, but not within a stamp or before a unit. */
	char separator;
	const struct stamp_choice *choice;

	/* The row: trimmed cells, without the empty ones at its end. */
	struct text *cell;
	unsigned int nr;
	u64 line;
	struct text text;	/* of that line, unless it has quotes */

	size_t alloc;
	struct stamp_parser parser;
	struct strbuf unquoted;
	int err;
};

void cells__init(struct cells *cells, struct lines *lines, const struct stamp_choice *choice);
void cells__exit(struct cells *cells);

/* Sets the separator, from the first lines unless the user has. */
int cells__find_separator(struct cells *cells);

/* Returns 1 and the next row that has any text, or 0. */
int cells__next(struct cells *cells);

/* Whether all of @cell is a stamp in some form other than a bare number. */
bool cells__is_stamp(struct cells *cells, struct text cell, struct stamp *stamp);

#endif /* __PERF_LOGS_TABLE_CELLS_H */
