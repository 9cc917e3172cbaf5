// SPDX-License-Identifier: GPL-2.0
/* The first pass over a table, and what is decided from it for the file as a whole. */
#include <errno.h>
#include <inttypes.h>
#include <linux/kernel.h>
#include "util/logs/table/perf-stat.h"
#include "util/logs/table/reader.h"
#include "util/logs/title.h"

#define TITLE_LINES	40
#define TITLE_MAX	200

/* "# started on Fri Dec 25 11:19:44 2026", "Date: 2026-12-25", or sysstat's banner. */
static int read_titles(struct table_reader *reader)
{
	struct timebase *tb = &reader->timebase;
	int ret = lines__rewind(&reader->lines);
	struct text line;

	for (int nr = 0; ret >= 0 && nr < TITLE_LINES; nr++) {
		char title[TITLE_MAX];
		enum title_kind kind;
		struct stamp stamp;

		ret = lines__next(&reader->lines, &line);
		if (ret <= 0)
			break;
		scnprintf(title, sizeof(title), "%.*s", (int)line.len, line.s);

		if (!nr &&
		    (!strncmp(title, "{\"", 2) || !strncmp(title, "[{", 2) || !strcmp(title, "{")))
			return source__refuse(reader->spec,
					      "this is JSON, not a table. Have it written as CSV (perf stat -x, sadf -d), or read it with --log");
		if (strstr(title, ";timestamp;") && strstr(title, "[...]"))
			return source__refuse(reader->spec,
					      "its header does not name all columns. Run sadf -d without -h");

		kind = title__parse(line, &stamp);
		if (kind == TITLE_START && !tb->title_start_line) {
			tb->title_start = stamp;
			tb->title_start_line = nr + 1;
		}
		if (kind && (!tb->title_date_line || tb->title_start_line == (u64)nr + 1)) {
			tb->title_date = stamp;
			tb->title_date_line = nr + 1;
		}
	}
	return min(ret, 0);
}

static int observe_rows(struct table_reader *reader)
{
	struct table_rows *rows = &reader->rows;
	int ret = table_rows__rewind(rows);

	while (!ret && (ret = table_rows__next(rows)) > 0) {
		ret = table_layout__observe(rows->layout, &rows->cells);
		if (ret)
			source__fail(reader->spec, ret, "cannot read");
	}
	return ret;
}

static char proven_point(u64 nr_points, u64 nr_commas)
{
	return nr_commas > nr_points ? ',' : nr_points ? '.' : 0;
}

static int choose_point(struct table_reader *reader, struct column *column, char of_file)
{
	column->point = reader->spec->decimal ?:
			proven_point(column->nr_points, column->nr_commas) ?: of_file;
	if (column->point || !column->doubtful_commas.nr) {
		column->point = column->point ?: '.';
		return 0;
	}

	/* Semicolons are what a spreadsheet uses where the comma is taken. */
	if (reader->rows.cells.separator == ';') {
		column->point = ',';
		reader->comma_assumed = true;
		return 0;
	}
	return source__refuse(reader->spec,
			      "line %" PRIu64
			      ": the number %s is ambiguous. Add decimal=comma if the comma is its decimal mark, or decimal=point if it separates thousands",
			      column->doubtful_commas.first_line, column->doubtful_example);
}

/* 1,234 is read as the other numbers of its column show, or else those of the file. */
static int choose_points(struct table_reader *reader)
{
	u64 nr_points = 0, nr_commas = 0;
	struct table_layout *layout;
	int err = 0;

	list_for_each_entry(layout, &reader->rows.layouts, node) {
		for (unsigned int i = 0; i < layout->nr_columns; i++) {
			nr_points += layout->columns[i].nr_points;
			nr_commas += layout->columns[i].nr_commas;
		}
	}
	list_for_each_entry(layout, &reader->rows.layouts, node) {
		for (unsigned int i = 0; !err && i < layout->nr_columns; i++)
			err = choose_point(reader, &layout->columns[i],
					   proven_point(nr_points, nr_commas));
		/* Its counts are whole or have two decimals, so three digits are thousands. */
		if (layout->tool == TOOL_PERF_STAT && reader->rows.cells.separator == ' ')
			layout->columns[PERF_STAT_VALUE].point = 0;
	}
	return err;
}

static void list_columns(const struct table_layout *layout, char *buf, size_t size)
{
	int len = 0;

	for (unsigned int i = 0; i < layout->nr_columns; i++)
		len += scnprintf(buf + len, size - len, "%s%s", i ? ", " : "",
				 layout->columns[i].name);
}

static int refuse_columns(const struct table_reader *reader, const struct table_layout *layout)
{
	const struct source_spec *spec = reader->spec;
	char columns[400];

	list_columns(layout, columns, sizeof(columns));
	if (layout->time >= 0 || layout->form.name)
		return source__refuse(spec,
				      "it has times but no column of numbers. separator= and decimal= say how it is written; if it is a log, use --log. Its columns are: %s",
				      columns);
	if (spec->column)
		return source__refuse(spec, "%s column=%s. Its columns are: %s",
				      table_layout__find(layout, spec->column) < 0 ? "there is no" :
				      "no times are understood (format= describes them) in",
				      spec->column, columns);
	if (layout->tool == TOOL_VMSTAT || table_layout__find(layout, "%iowait") >= 0 ||
	    table_layout__find(layout, "tps") >= 0)
		return source__refuse(spec, "it has no times. Run the tool that wrote it with -t");
	return source__refuse(spec,
			      "no time column found. Name it, as in --csv %s,column=1 (format= and unit= describe it). Its columns are: %s",
			      spec->path, columns);
}

static bool has_column(const struct table_reader *reader, const char *setting,
		       int (*find)(const struct table_layout *layout, const char *setting))
{
	const struct table_layout *layout;

	list_for_each_entry(layout, &reader->rows.layouts, node) {
		if (find(layout, setting) >= 0)
			return true;
	}
	return false;
}

static int refuse_setting(const struct table_reader *reader, const char *name, const char *value)
{
	char columns[400];

	list_columns(reader->main, columns, sizeof(columns));
	return source__refuse(reader->spec, "there is no column for %s=%s. Its columns are: %s",
			      name, value, columns);
}

static int check_settings(const struct table_reader *reader)
{
	const struct source_spec *spec = reader->spec;

	for (int i = 0; i < SOURCE_KEYS_MAX && spec->key[i]; i++) {
		if (strcmp(spec->key[i], "none") &&
		    !has_column(reader, spec->key[i], table_layout__find))
			return refuse_setting(reader, "key", spec->key[i]);
	}
	for (int i = 0; i < SOURCE_UNITS_MAX && spec->units[i]; i++) {
		if (!has_column(reader, spec->units[i], table_layout__find_unit))
			return refuse_setting(reader, "unit", spec->units[i]);
	}
	return 0;
}

/* Rows that cannot be on the main layout's clock are the file's preamble or summary. */
static bool goes_with(const struct table_layout *layout, const struct table_layout *main)
{
	return layout->first.kind == main->first.kind &&
	       (layout->headed || !main->headed || layout->nr_columns == main->nr_columns ||
		layout->nr_rows > 1);
}

static bool has_values(const struct table_layout *layout)
{
	for (unsigned int i = 0; i < layout->nr_columns; i++) {
		if (layout->columns[i].role == COLUMN_VALUE)
			return true;
	}
	return false;
}

static int choose_layouts(struct table_reader *reader)
{
	struct table_layout *layout, *largest = NULL;
	const struct table_rows *rows = &reader->rows;

	list_for_each_entry(layout, &rows->layouts, node) {
		int err = table_layout__decide(layout, reader->spec, &reader->choice,
					       rows->nr_layouts == 1);

		if (err)
			return err;
		if (layout->usable && layout->tool != TOOL_PERF_STAT)
			table_layout__find_keys(layout, reader->spec);
		layout->usable &= has_values(layout);
		if (!largest || layout->nr_rows > largest->nr_rows)
			largest = layout;
		if (layout->usable && (!reader->main || layout->nr_rows > reader->main->nr_rows))
			reader->main = layout;
	}

	if (rows->misfits.nr > (reader->main ? 4 * reader->main->nr_rows : 0) &&
	    rows->misfits.nr >= (largest ? largest->nr_rows : 0))
		return source__refuse(reader->spec,
				      "line %" PRIu64
				      " and others do not have as many cells as their header. Give separator=, or quote numbers that have the separator in them",
				      rows->misfits.first_line);
	if (!reader->main)
		return largest ? refuse_columns(reader, largest) : 0;

	list_for_each_entry(layout, &rows->layouts, node)
		layout->usable &= goes_with(layout, reader->main);
	/* A date among the rows is a remark's. */
	if (reader->timebase.title_date_line >= reader->main->first_line)
		reader->timebase.title_date_line = 0;
	return check_settings(reader);
}

int table_reader__study(struct table_reader *reader)
{
	return read_titles(reader) ?:
	       table_rows__init(&reader->rows, &reader->lines, &reader->choice) ?:
	       observe_rows(reader) ?: choose_points(reader) ?: choose_layouts(reader);
}
