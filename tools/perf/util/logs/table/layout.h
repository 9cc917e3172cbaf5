/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A layout is a header and what its columns mean. One file may have several:
 * sadf and iostat write a header for each kind of statistic.
 */
#ifndef __PERF_LOGS_TABLE_LAYOUT_H
#define __PERF_LOGS_TABLE_LAYOUT_H

#include <linux/list.h>
#include "util/logs/table/cell.h"
#include "util/logs/table/cells.h"
#include "util/logs/say.h"

enum column_role {
	COLUMN_UNUSED,
	COLUMN_VALUE,
	COLUMN_TIME,
	COLUMN_DATE,		/* of the time column */
	COLUMN_INTERVAL,	/* seconds */
	COLUMN_KEY,
	COLUMN_NAME,		/* of the row's one value */
	COLUMN_UNIT,		/* of the row's values */
};

struct column {
	char *heading;
	char *name;
	struct unit unit;
	enum column_role role;
	char point;		/* its decimal mark */

	/* What the whole file has in it. */
	u64 nr_numbers, nr_texts, nr_missing, nr_bits;
	u64 nr_points, nr_commas;
	struct tally doubtful_commas;
	char doubtful_example[24];
	bool varies, has_zero_padding;
};

enum table_tool {
	TOOL_OTHER,
	TOOL_SADF,
	TOOL_SAR,		/* mpstat and pidstat too */
	TOOL_IOSTAT,
	TOOL_VMSTAT,
	TOOL_TURBOSTAT,
	TOOL_PERF_STAT,
	TOOL_NVIDIA_SMI,
	TOOL_PCM,
	TOOL_JOULESCOPE,
};

static inline bool tool_has_intervals(enum table_tool tool)
{
	return tool != TOOL_OTHER && tool != TOOL_NVIDIA_SMI && tool != TOOL_JOULESCOPE;
}

#define LAYOUT_SAMPLE_ROWS	512

struct table_layout {
	struct list_head node;
	unsigned int index;
	struct column *columns;
	unsigned int nr_columns;
	bool headed, has_time_heading;
	enum table_tool tool;

	/* Its first rows, each with a cell for every column. */
	struct text *sample[LAYOUT_SAMPLE_ROWS];
	unsigned int nr_sample;
	size_t sample_bytes;
	u64 nr_rows, first_line;
	/* The stamp on a line of its own before its first row, or "". */
	char block_time[64];

	bool usable;
	int time, date;		/* columns, or -1 */
	struct stamp_form form;
	struct stamp_parser parser;
	struct stamp first;
};

/* Learns from a row. Returns 0 or -ENOMEM. */
int table_layout__observe(struct table_layout *layout, const struct cells *cells);
/* Once all rows are observed: finds the time column, and gives the others their roles. */
int table_layout__decide(struct table_layout *layout, const struct source_spec *spec,
			 const struct stamp_choice *choice, bool alone);
/* The column that the user calls @name, or -1. */
int table_layout__find(const struct table_layout *layout, const char *name);
/* The column that a value of unit= names, or -1. */
int table_layout__find_unit(const struct table_layout *layout, const char *setting);

bool table_layout__stamp(struct table_layout *layout, const struct text *cell, unsigned int nr,
			 const char *block_time, struct stamp *stamp);

static inline bool table_layout__has_intervals(const struct table_layout *layout,
					       const struct source_spec *spec)
{
	return spec->rows ? spec->rows == SOURCE_ROWS_INTERVAL : tool_has_intervals(layout->tool);
}

/* In keys.c, once the layout is decided */
void table_layout__find_keys(struct table_layout *layout, const struct source_spec *spec);

#endif /* __PERF_LOGS_TABLE_LAYOUT_H */
