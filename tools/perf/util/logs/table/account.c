// SPDX-License-Identifier: GPL-2.0
/* Tells the user how a table was read, and how to change that. */
#include <inttypes.h>
#include <linux/kernel.h>
#include "util/logs/table/reader.h"

#define LIST_SIZE	300

static const char * const tool_names[] = {
	[TOOL_OTHER]		= "a table",
	[TOOL_SADF]		= "sadf",
	[TOOL_SAR]		= "sysstat",
	[TOOL_IOSTAT]		= "iostat",
	[TOOL_VMSTAT]		= "vmstat",
	[TOOL_TURBOSTAT]	= "turbostat",
	[TOOL_PERF_STAT]	= "perf stat",
	[TOOL_NVIDIA_SMI]	= "nvidia-smi",
	[TOOL_PCM]		= "pcm",
	[TOOL_JOULESCOPE]	= "Joulescope",
};

static struct say say_separator(char separator)
{
	struct say say;

	if (separator == ' ' || separator == '\t')
		scnprintf(say.s, sizeof(say.s), "%s", separator == ' ' ? "blanks" : "tabs");
	else
		scnprintf(say.s, sizeof(say.s), "'%c'", separator);
	return say;
}

static struct say say_time_column(const struct table_layout *layout)
{
	const struct column *columns = layout->columns;
	struct say say;

	if (layout->time < 0)
		scnprintf(say.s, sizeof(say.s), "%s", "on a line above its rows");
	else if (layout->date >= 0)
		scnprintf(say.s, sizeof(say.s), "in columns %d and %d", layout->date + 1,
			  layout->time + 1);
	else if (*columns[layout->time].heading)
		scnprintf(say.s, sizeof(say.s), "in column %d (%.60s)", layout->time + 1,
			  columns[layout->time].heading);
	else
		scnprintf(say.s, sizeof(say.s), "in column %d", layout->time + 1);
	return say;
}

static bool is_listed(const char *list, const char *name)
{
	size_t len = strlen(name);

	for (const char *p = list; p; p = strstr(p, ", "), p = p ? p + 2 : NULL) {
		if (!strncmp(p, name, len) && (!p[len] || p[len] == ','))
			return true;
	}
	return false;
}

/* Returns whether any column has that role. */
static bool list_role(const struct table_reader *reader, enum column_role role, char *list)
{
	const struct table_layout *layout;
	int len = 0;

	list[0] = '\0';
	list_for_each_entry(layout, &reader->rows.layouts, node) {
		for (unsigned int i = 0; layout->usable && i < layout->nr_columns; i++) {
			const struct column *column = &layout->columns[i];

			if (column->role == role && layout->tool != TOOL_PERF_STAT &&
			    !is_listed(list, column->name) &&
			    (*column->heading || column->nr_texts || column->nr_numbers))
				len += scnprintf(list + len, LIST_SIZE - len, "%s%s",
						 len ? ", " : "", column->name);
		}
	}
	return len;
}

static bool has_quantity(const struct table_reader *reader, enum table_quantity quantity)
{
	for (unsigned int i = 0; i < reader->set.all.nr; i++) {
		if (series_set__get(&reader->set, i)->quantity == quantity)
			return true;
	}
	return false;
}

static void note_columns(const struct table_reader *reader)
{
	const struct table_layout *main = reader->main;
	const struct source_spec *spec = reader->spec;
	char list[LIST_SIZE];
	bool commas = false;

	for (unsigned int i = 0; i < main->nr_columns; i++)
		commas |= main->columns[i].point == ',';
	if (commas)
		source__note(spec, "decimal mark: comma%s", !reader->comma_assumed ? "" :
			     ", assumed from the semicolons; decimal= sets it");
	if (list_role(reader, COLUMN_KEY, list))
		source__note(spec, "series are split by: %s%s", list,
			     spec->key[0] ? "" : "; key= sets it");
	if (list_role(reader, COLUMN_UNUSED, list))
		source__note(spec, "columns left out, as they hold no readings: %s", list);
	if (table_layout__has_intervals(main, spec))
		source__note(spec, "each row describes the interval before it%s%s",
			     main->tool == TOOL_VMSTAT || main->tool == TOOL_IOSTAT ?
			     ", and the first the time since boot" : "",
			     spec->rows ? "" : "; rows= sets it");

	for (unsigned int i = 0; i < reader->set.all.nr; i++) {
		const struct table_series *series = series_set__get(&reader->set, i);

		if (!*series->unit && (strcasestr(series->name, "power") ||
				       strcasestr(series->name, "energy"))) {
			source__note(spec, "%s has no unit; unit=%s:UNIT names it", series->name,
				     series->name);
			break;
		}
	}
	if (spec->volts && !has_quantity(reader, TABLE_CURRENT))
		source__note(spec, "volts= is not used: no column has a unit of current");
	else if (has_quantity(reader, TABLE_CURRENT) && !has_quantity(reader, TABLE_POWER))
		source__note(spec,
			     "it has current but no power; volts= gives the supply's voltage");
}

int table_reader__account(const struct table_reader *reader)
{
	const struct source_info *info = &reader->info;
	const struct table_layout *main = reader->main;
	const struct table_rows *rows = &reader->rows;
	const struct source_spec *spec = reader->spec;
	u64 nr_missing = 0;
	const struct table_layout *layout;

	source__note(spec,
		     "%" PRIu64
		     " %s, %zu series; %s, separated by %s; time format %s, %s; resolution %s",
		     info->nr_entries, info->nr_entries == 1 ? "row" : "rows", reader->set.all.nr,
		     tool_names[main->tool], say_separator(rows->cells.separator).s,
		     main->form.name, say_time_column(main).s,
		     duration__text(info->resolution_ns).s);
	note_columns(reader);

	list_for_each_entry(layout, &rows->layouts, node) {
		for (unsigned int i = 0; layout->usable && i < layout->nr_columns; i++) {
			if (layout->columns[i].role == COLUMN_VALUE)
				nr_missing += layout->columns[i].nr_missing;
		}
	}
	if (nr_missing)
		source__note(spec, "%" PRIu64 " %s marked as not available", nr_missing,
			     nr_missing == 1 ? "value is" : "values are");

	tally__note(&rows->titles, spec, "line", "lines", "above the table, taken for a title");
	tally__note(&rows->strange, spec, "line", "lines", "of text not understood, and left out");
	tally__note(&rows->misfits, spec, "row", "rows",
		    "not understood, and left out: not as many cells as the header");
	tally__note(&reader->timeless, spec, "row", "rows",
		    "not understood, and left out: no time");
	tally__note(&reader->set.bad_cells, spec, "cell", "cells",
		    "not understood as a number in the column's unit, and taken as not available");
	tally__note(&reader->ordered.late, spec, "row", "rows",
		    "out of order, and placed in order");
	return timebase__account(&reader->timebase, info);
}
