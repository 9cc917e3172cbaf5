// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the key columns: those that say what a row is about, such as which CPU.
 * A name is not enough, as "cpu" may as well be a load; nor is being text, as a
 * column of remarks must not cut a power curve to pieces.
 */
#include <stdlib.h>
#include <linux/kernel.h>
#include "util/logs/table/layout.h"

/* Keys whatever they hold. */
static const char sure_names[] = "pid tid tgid uid device dev iface interface uuid filesystem";

/* Keys if they hold text, or numbers that behave as a key's do. */
static bool is_likely_name(struct text name)
{
	return text__among(name, "cpu gpu core package pkg socket node die intr tty fan") ||
	       text__among(name, "index idx id gpu_id gpu_index cpu_id pci.bus_id serial") ||
	       text__among(name, "channel chan ch sensor rail domain outlet port phase metric");
}

static struct text at(const struct table_layout *layout, unsigned int row, int column)
{
	return column < 0 ? text__of("") : layout->sample[row][column];
}

static bool same(const struct table_layout *layout, int column, unsigned int a, unsigned int b)
{
	return text__equal(at(layout, a, column), at(layout, b, column));
}

/* It changes between most rows that have one time. */
static bool tells_rows_apart(const struct table_layout *layout, int column)
{
	unsigned int pairs = 0, differing = 0;

	for (unsigned int i = 1; i < layout->nr_sample; i++) {
		if (same(layout, layout->time, i - 1, i)) {
			pairs++;
			differing += !same(layout, column, i - 1, i);
		}
	}
	return pairs >= layout->nr_sample / 4 && 2 * differing > pairs;
}

/* It goes through the same values again and again. */
static bool is_cyclic(const struct table_layout *layout, int column)
{
	bool varies = false;

	for (unsigned int period = 2; period <= layout->nr_sample / 2; period++) {
		unsigned int i = period;

		varies |= !same(layout, column, 0, period - 1);
		while (i < layout->nr_sample && same(layout, column, i - period, i))
			i++;
		/* Within a round, a key is at one time, or has each value once. */
		if (i == layout->nr_sample && varies)
			return same(layout, layout->time, 0, period - 1) ||
			       (!same(layout, column, 0, 1) && at(layout, 1, column).len &&
				at(layout, 0, column).len &&
				(period == 2 || !same(layout, column, 1, 2)));
	}
	return false;
}

/* The table is sorted by it: each time that it changes, the times start over. */
static bool is_sorted_by(const struct table_layout *layout, int column)
{
	unsigned int changes = 0;

	for (unsigned int i = 1; i < layout->nr_sample; i++) {
		if (same(layout, column, i - 1, i))
			continue;
		if (!same(layout, layout->time, 0, i) || same(layout, layout->time, 0, i - 1))
			return false;
		changes++;
	}
	return changes;
}

/* Whole numbers that go up and start over, as a list of CPUs does. "all" may lead them. */
static bool counts_round(const struct table_layout *layout, int column)
{
	unsigned int orderly = 0, rounds = 0;
	double last = 0;

	for (unsigned int i = 0; i < layout->nr_sample; i++) {
		struct numeral numeral;
		double value = -1;

		if (numeral__parse(&numeral, at(layout, i, column))) {
			value = decimal__to_double(&numeral.number);
			if (numeral.unit.len || value < -1 || value > 1e9 || value != (long)value)
				return false;
		}
		if (i && value <= last && same(layout, column, 0, i) &&
		    !same(layout, column, i - 1, i))
			rounds++;
		else
			orderly += i && value > last;
		last = value;
	}
	if (!rounds && !same(layout, layout->time, 0, layout->nr_sample - 1))
		return false;
	return 10 * (orderly + rounds) >= 9 * (layout->nr_sample - 1);
}

static bool is_key(const struct table_layout *layout, int i)
{
	const struct column *column = &layout->columns[i];
	struct text name = text__of(column->name);
	bool likely = is_likely_name(name) && !*column->unit.name;

	/* Its "id" is idle time. */
	if (layout->tool == TOOL_VMSTAT)
		return false;
	if (text__among(name, sure_names))
		return true;
	/* These tools' CPU is never a load, though in pidstat it is only where the task ran. */
	if (likely && layout->tool && table_layout__find(layout, "PID") < 0)
		return true;
	if (column->nr_texts && !column->nr_numbers)
		return likely || tells_rows_apart(layout, i) || is_cyclic(layout, i) ||
		       is_sorted_by(layout, i);
	/* nvidia-smi --format=csv,noheader has its index beside its stamp. */
	if (!layout->headed && abs(i - layout->time) == 1 && !strcmp(layout->form.name, "ymd"))
		return layout->nr_sample > 2 && counts_round(layout, i);
	if (!likely || layout->tool)
		return false;
	if (!column->varies)
		return text__among(at(layout, 0, i), "0 -1") || !text__among(name, "cpu gpu fan");
	return counts_round(layout, i) || is_sorted_by(layout, i);
}

void table_layout__find_keys(struct table_layout *layout, const struct source_spec *spec)
{
	for (int i = 0; i < (int)layout->nr_columns; i++) {
		struct column *column = &layout->columns[i];
		bool key = false;

		if (column->role != COLUMN_UNUSED && column->role != COLUMN_VALUE)
			continue;
		for (int k = 0; k < SOURCE_KEYS_MAX && spec->key[k]; k++)
			key |= table_layout__find(layout, spec->key[k]) == i;
		if (spec->key[0] ? key : is_key(layout, i))
			column->role = COLUMN_KEY;
	}
}
