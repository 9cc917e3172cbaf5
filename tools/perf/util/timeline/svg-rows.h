/* SPDX-License-Identifier: GPL-2.0 */
/* Decides from a first look at all entries what a picture has room for, and where. */
#ifndef __PERF_TIMELINE_SVG_ROWS_H
#define __PERF_TIMELINE_SVG_ROWS_H

#include "util/timeline/entry.h"
#include "util/text/intern.h"

struct table_series;

/* In pixels. */
#define SVG_LINE_HEIGHT		15
#define SVG_ROW_PADDING		4
#define SVG_HEADING_HEIGHT	22
#define SVG_SAMPLES_HEIGHT	26
#define SVG_STATES_HEIGHT	9
#define SVG_COUNTER_HEIGHT	40
#define SVG_ROWS_MAX_HEIGHT	1400

#define SVG_MAX_LEVELS		6
#define SVG_MAX_LABEL_LINES	3
#define SVG_NAMED_FUNCTIONS	8

/* In the order in which a source's rows are shown. */
enum svg_row_type {
	SVG_ROW_NOTICES,
	SVG_ROW_GAPS,
	SVG_ROW_THREAD,
	SVG_ROW_LOG,
	SVG_ROW_COUNTER,
};

/* Stacks spans so that none hides another. */
struct svg_levels {
	s64		ends_ns[SVG_MAX_LEVELS];
	unsigned int	nr;
};

/* Returns the level for a span that starts no earlier than the last, or -1 if none is free. */
int svg_levels__place(struct svg_levels *levels, const struct timeline_entry *span);

/* From the top down, a row has: spans, states, samples, instants with their labels, a counter. */
struct svg_row {
	enum svg_row_type		type;
	const struct timeline_source	*source;
	const struct timeline_thread	*thread;
	const struct table_series	*series;
	int				cpu;
	const char			*event;		/* whose samples are drawn */
	struct svg_levels		levels;
	u64				nr_instants;
	bool				has_alarms;
	bool				has_states;
	u64				nr_entries;
	double				min, max;
	size_t				order;		/* of first appearance */
	size_t				rank;		/* among its source's rows of its type */

	bool				shown;
	bool				first_of_source;
	int				y;
	int				height;
	void				*priv;
};

struct svg_rows {
	struct intern_table			rows;
	struct intern_table			functions;
	/* The functions with the most samples, which get a colour each. */
	const struct timeline_function	*named[SVG_NAMED_FUNCTIONS];
	double				shares[SVG_NAMED_FUNCTIONS + 1];
	u64				nr_samples;
	bool				has_states;
	size_t				nr_hidden;
	int				height;
};

void svg_rows__init(struct svg_rows *rows);
void svg_rows__exit(struct svg_rows *rows);

int svg_rows__add(struct svg_rows *rows, const struct timeline_entry *entry);

/* Leaves the rows from the top down, with the first at @y. */
void svg_rows__lay_out(struct svg_rows *rows, int y);

/* The row of an entry that was added or, with a @series, of one of its values; or NULL. */
struct svg_row *svg_rows__find(const struct svg_rows *rows, const struct timeline_entry *entry,
			       const struct table_series *series);

unsigned int svg_row__label_lines(const struct svg_row *row);

/* A clock step, a loss, or a log line with a word such as "error" or "WARN". */
bool svg__is_alarm(const struct timeline_entry *entry);

#endif /* __PERF_TIMELINE_SVG_ROWS_H */
