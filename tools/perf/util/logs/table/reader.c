// SPDX-License-Identifier: GPL-2.0
/* Gives each row of a table its time, its interval and its values. */
#include <errno.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>
#include "util/logs/table/reader.h"

/* The length that the row itself gives its interval, or -1. */
static s64 stated_interval(const struct table_layout *layout, const struct cells *cells)
{
	for (unsigned int i = 0; i < min(layout->nr_columns, cells->nr); i++) {
		const struct column *column = &layout->columns[i];
		struct numeral numeral;
		struct decimal number;
		s64 unit_ns, ns;

		if (column->role != COLUMN_INTERVAL || !numeral__parse(&numeral, cells->cell[i]))
			continue;
		number = numeral__value(&numeral, column->point);
		unit_ns = duration__unit_strict(column->unit.name, strlen(column->unit.name));
		if (decimal__to_ns(&number, unit_ns ?: NSEC_PER_SEC, &ns))
			return ns;
	}
	return -1;
}

static void find_start(struct table_reader *reader, const struct series_group *group,
		       struct item *item)
{
	const struct table_layout *layout = reader->rows.layout;
	s64 length_ns = stated_interval(layout, &reader->rows.cells);
	s64 start_ns = item->time_ns;

	if (length_ns >= 0)
		start_ns -= length_ns;
	else if (!tool_has_intervals(layout->tool))
		/* Here each key may be sampled at times of its own. */
		start_ns = group->has_time ? group->time_ns : start_ns;
	else if (reader->nr_times > 1)
		start_ns = reader->time_before_ns;
	else if (layout->tool == TOOL_PERF_STAT)
		start_ns -= reader->timebase.cursor.raw_ns;
	else
		item->row.since_boot = layout->tool == TOOL_VMSTAT || layout->tool == TOOL_IOSTAT;

	if (start_ns < item->time_ns && start_ns > -TIME_LIMIT_NS)
		item->row.start_ns = start_ns;
}

/* Returns 1 if the row in hand has a time. */
static int read_time(struct table_reader *reader, s64 *time_ns)
{
	struct table_rows *rows = &reader->rows;
	struct stamp stamp;
	int ret = 0;

	if (rows->banner_line > reader->timebase.title_date_line)
		timebase__state(&reader->timebase, &rows->banner, rows->banner_line);
	rows->banner_line = 0;
	if (rows->layout->usable && table_layout__stamp(rows->layout, rows->cells.cell,
							rows->cells.nr, rows->block_time, &stamp))
		ret = timebase__place(&reader->timebase, &stamp, rows->cells.line, time_ns);
	if (!ret)
		tally__add(reader->nr_times || rows->layout->usable ? &reader->timeless :
								      &rows->titles,
			   rows->cells.line);
	if (ret > 0 && (!reader->nr_times || *time_ns != reader->time_ns)) {
		reader->time_before_ns = reader->time_ns;
		reader->time_ns = *time_ns;
		reader->nr_times = min(reader->nr_times + 1, 2);
	}
	return ret;
}

static int table_reader__scan(struct ordered *ordered, struct item *item)
{
	struct table_reader *reader = container_of(ordered, struct table_reader, ordered);
	struct table_rows *rows = &reader->rows;
	struct series_group *group;
	bool interval;
	s64 time_ns;
	int ret;

	do {
		ret = reader->main ? table_rows__next(rows) : 0;
		if (ret <= 0)
			return ret;
		ret = read_time(reader, &time_ns);
	} while (!ret);
	if (ret < 0)
		return ret;

	interval = table_layout__has_intervals(rows->layout, reader->spec);
	ret = series_set__read(&reader->set, rows->layout, &rows->cells, interval, &group);
	if (ret)
		return ret;

	*item = (struct item){
		.time_ns	= time_ns,
		.line		= rows->cells.line,
		.row.start_ns	= time_ns,
		.data		= reader->set.values,
		.len		= reader->set.nr_values * sizeof(*reader->set.values),
	};
	if (interval)
		find_start(reader, group, item);
	group->has_time = true;
	group->time_ns = time_ns;
	return 1;
}

static int table_reader__restart(struct ordered *ordered)
{
	struct table_reader *reader = container_of(ordered, struct table_reader, ordered);

	timebase__rewind(&reader->timebase);
	series_set__rewind(&reader->set);
	reader->nr_times = 0;
	reader->timeless = (struct tally){};
	return table_rows__rewind(&reader->rows);
}

static int accept_empty(struct table_reader *reader)
{
	const struct source_spec *spec = reader->spec;

	/* A header alone is what a tool leaves that was stopped at once. */
	if (reader->rows.titles.nr > 2)
		return source__refuse(spec,
				      "no rows of numbers found. separator= says how it is split; if it is a log, use --log");
	source__note(spec, "0 rows: %s",
		     reader->rows.titles.nr ? "there are no numbers under its header" :
					      "the file is empty");
	reader->info = (struct source_info){
		.name = spec->name,
		.on_wall = true,
		.clock = SOURCE_CLOCK_REALTIME,
		.resolution_ns = 1,
	};
	return 0;
}

static int table_reader__survey(struct table_reader *reader, struct source_context *ctx)
{
	const struct source_spec *spec = reader->spec;
	struct table_layout *first;
	int err;

	stamp_choice__init(&reader->choice, spec->format, spec->unit_ns);
	series_set__init(&reader->set, spec);
	err = lines__open(&reader->lines, spec);
	if (err)
		return err;
	timebase__init(&reader->timebase, spec, ctx, reader->lines.mtime_ns);
	err = table_reader__study(reader);
	if (err || !reader->main)
		return err ?: accept_empty(reader);

	list_for_each_entry(first, &reader->rows.layouts, node) {
		if (first->usable)
			break;
	}
	err = timebase__start(&reader->timebase, &first->parser, &first->first) ?:
	      ordered__survey(&reader->ordered, &reader->timebase, &reader->info);
	if (err)
		return err;
	if (!reader->info.nr_entries)
		return source__refuse(spec,
				      "its stamps look like format %s, but none is a possible time. Check order=, format= and offset=",
				      first->form.name);
	return table_reader__account(reader);
}

int table_reader__open(struct table_reader **readerp, const struct source_spec *spec,
		       struct source_context *ctx)
{
	struct table_reader *reader = zalloc(sizeof(*reader));
	int err;

	*readerp = NULL;
	if (!reader)
		return source__fail(spec, -ENOMEM, "cannot read");
	reader->spec = spec;
	reader->ordered.spec = spec;
	reader->ordered.rewind = table_reader__restart;
	reader->ordered.scan = table_reader__scan;

	err = table_reader__survey(reader, ctx);
	reader->set.counting = false;
	err = err ?: table_reader__rewind(reader);
	if (err)
		table_reader__close(reader);
	else
		*readerp = reader;
	return err;
}

const struct source_info *table_reader__info(const struct table_reader *reader)
{
	return &reader->info;
}

unsigned int table_reader__nr_series(const struct table_reader *reader)
{
	return reader->set.all.nr;
}

const struct table_series *table_reader__series(const struct table_reader *reader,
						unsigned int index)
{
	return series_set__get(&reader->set, index);
}

int table_reader__next(struct table_reader *reader, struct table_row *row)
{
	struct item item;
	int ret = ordered__next(&reader->ordered, &item);

	if (ret <= 0)
		return ret;
	*row = (struct table_row){
		.time_ns	= item.time_ns,
		.start_ns	= item.row.start_ns,
		.since_boot	= item.row.since_boot,
		.line		= item.line,
		.values		= item.data,
		.nr_values	= item.len / sizeof(*row->values),
	};
	row->key = row->values[0].series->key;
	return 1;
}

int table_reader__rewind(struct table_reader *reader)
{
	return ordered__rewind(&reader->ordered);
}

void table_reader__close(struct table_reader *reader)
{
	if (!reader)
		return;
	ordered__exit(&reader->ordered);
	series_set__exit(&reader->set);
	table_rows__exit(&reader->rows);
	lines__close(&reader->lines);
	free(reader);
}
