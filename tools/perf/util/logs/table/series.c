// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include "util/logs/table/series.h"
#include "util/text/array.h"

/* Longer text in a key or a name is cut. */
#define KEY_CELL_MAX	200

struct series {
	struct table_series public;
	struct unit unit;
	bool has_unit;			/* from its heading, or from its first value */
	const struct series_group *group;	/* that last took it */
	struct series *power;		/* of a current, with volts= */

	/* The unit that a cell last had, and what that makes of its number. */
	char cell_unit[UNIT_NAME_SIZE];
	double cell_factor;
};

static int no_memory(const struct series_set *set)
{
	return source__fail(set->spec, -ENOMEM, "cannot read");
}

void series_set__init(struct series_set *set, const struct source_spec *spec)
{
	*set = (struct series_set){
		.spec = spec, .id = STRBUF_INIT, .key = STRBUF_INIT, .counting = true,
	};
	intern__init(&set->all, sizeof(struct series));
	intern__init(&set->groups, sizeof(struct series_group));
}

void series_set__exit(struct series_set *set)
{
	for (size_t i = 0; i < set->groups.nr; i++)
		free(((struct series_group *)set->groups.items[i])->series);
	intern__clear(&set->groups);
	intern__clear(&set->all);
	intern__clear(&set->strings);
	strbuf_release(&set->id);
	strbuf_release(&set->key);
	free(set->values);
}

void series_set__rewind(struct series_set *set)
{
	for (size_t i = 0; i < set->groups.nr; i++)
		((struct series_group *)set->groups.items[i])->has_time = false;
	for (size_t i = 0; set->counting && i < set->all.nr; i++)
		((struct series *)set->all.items[i])->public.nr_values = 0;
	set->bad_cells = (struct tally){};
}

const struct table_series *series_set__get(const struct series_set *set, unsigned int index)
{
	return index < set->all.nr ? &((struct series *)set->all.items[index])->public : NULL;
}

static void series__set_unit(struct series *series, const struct unit *unit)
{
	series->unit = *unit;
	series->has_unit = *unit->name;
	series->public.quantity = unit->quantity;
	series->public.scale = unit->scale;
}

/*
 * A series goes on under a later header if it has the same name and unit there.
 * Otherwise, and for a name that a header has twice, the column tells them apart.
 */
static struct series *series_set__find(struct series_set *set, const struct series_group *group,
				       const char *name, const char *key, const struct unit *unit,
				       unsigned int column)
{
	struct series *series;
	char *label;
	int name_len;

	for (unsigned int nr = 0; ; nr = nr ? nr + 1 : column + 1) {
		int len = asprintf(&label, "%s%s%.0u%s%s%s", name, nr ? "#" : "", nr,
				   *key ? "[" : "", key, *key ? "]" : "");

		if (len < 0)
			return ERR_PTR(no_memory(set));
		name_len = len - (*key ? strlen(key) + 2 : 0);
		series = intern__findnew(&set->all, label, len);
		free(label);
		if (!series)
			return ERR_PTR(no_memory(set));
		if (!series->group)
			break;
		if (series->group != group &&
		    (!*unit->name || !strcmp(unit->name, series->unit.name))) {
			series->group = group;
			return series;
		}
	}
	if (set->all.nr > TABLE_SERIES_MAX)
		return ERR_PTR(source__refuse(set->spec,
					      "it has more than the limit of %d series. Name the key columns with key=, or give key=none",
					      TABLE_SERIES_MAX));

	series->public = (struct table_series){
		.index	= set->all.nr - 1,
		.name	= intern__text(&set->strings, intern__key(series), name_len),
		.key	= intern__string(&set->strings, key),
		.label	= intern__key(series),
		.unit	= series->unit.name,
	};
	series->group = group;
	series__set_unit(series, unit);
	/* What is in a heading's brackets may be no unit at all. Its cells know better. */
	series->has_unit = unit->quantity;
	return series->public.name && series->public.key ? series : ERR_PTR(no_memory(set));
}

static struct text cell_at(const struct cells *cells, unsigned int i)
{
	return i < cells->nr ? cells->cell[i] : text__of("");
}

static struct text cell_of(const struct table_layout *layout, const struct cells *cells,
			   enum column_role role)
{
	for (unsigned int i = 0; i < layout->nr_columns; i++) {
		if (layout->columns[i].role == role)
			return cell_at(cells, i);
	}
	return text__of("");
}

static int add_text(struct strbuf *sb, struct text text)
{
	return strbuf_add(sb, text.s, strnlen(text.s, min_t(size_t, text.len, KEY_CELL_MAX)));
}

/* @set->key becomes "CPU=0,mode=user", and @set->id all that picks the row's group. */
static int make_key(struct series_set *set, const struct table_layout *layout,
		    const struct cells *cells)
{
	int err = strbuf_setlen(&set->key, 0) ?: strbuf_setlen(&set->id, 0);

	for (unsigned int i = 0; !err && i < layout->nr_columns; i++) {
		const struct column *column = &layout->columns[i];
		struct text cell = cell_at(cells, i);

		if (column->role != COLUMN_KEY || !cell.len)
			continue;
		if ((layout->tool == TOOL_SADF && text__among(cell, "-1")) ||
		    (layout->tool == TOOL_TURBOSTAT && text__among(cell, "-")))
			cell = text__of("all");
		if (set->key.len)
			err = strbuf_addch(&set->key, ',');
		if (*column->heading)
			err = err ?: strbuf_addf(&set->key, "%s=", column->name);
		err = err ?: add_text(&set->key, cell);
	}
	return err ?: strbuf_addch(&set->id, layout->index + 1) ?:
	       strbuf_add(&set->id, set->key.buf, set->key.len) ?: strbuf_addch(&set->id, '\n') ?:
	       add_text(&set->id, cell_of(layout, cells, COLUMN_NAME));
}

static int group__init(struct series_group *group, struct series_set *set,
		       const struct table_layout *layout, bool interval)
{
	const char *row_name = set->id.buf + 1 + set->key.len + 1;

	group->series = calloc(layout->nr_columns, sizeof(*group->series));
	if (!group->series)
		return no_memory(set);

	for (unsigned int i = 0; i < layout->nr_columns; i++) {
		const struct column *column = &layout->columns[i];
		struct series *series;

		if (column->role != COLUMN_VALUE)
			continue;
		series = series_set__find(set, group, *row_name ? row_name : column->name,
					  set->key.buf, &column->unit, i);
		if (IS_ERR(series))
			return PTR_ERR(series);
		series->public.interval = interval;
		group->series[i] = series;
	}
	return 0;
}

/* What turns a number in @text's unit into the series', or 0 if nothing does. */
static double unit_factor(struct series *series, struct text text)
{
	struct unit unit;

	if (!text.len)
		return 1;
	if (series->cell_factor && text__equal(text, text__of(series->cell_unit)))
		return series->cell_factor;

	unit__parse(&unit, text.s, text.len);
	if (!series->has_unit)
		series__set_unit(series, &unit);
	scnprintf(series->cell_unit, sizeof(series->cell_unit), "%.*s", (int)text.len, text.s);
	if (unit.quantity != series->unit.quantity ||
	    (!unit.quantity && strcasecmp(unit.name, series->unit.name)))
		series->cell_factor = 0;
	else
		series->cell_factor = unit.scale / series->unit.scale;
	return series->cell_factor;
}

static void add_value(struct series_set *set, struct series *series, bool available, double value)
{
	struct table_series *public = &series->public;

	available &= isfinite(value);
	set->values[set->nr_values++] = (struct table_value){
		.series = public, .value = available ? value : 0, .available = available
	};
	if (!available || !set->counting)
		return;
	if (!public->nr_values || value < public->min)
		public->min = value;
	if (!public->nr_values || value > public->max)
		public->max = value;
	public->nr_values++;
}

static int add_power(struct series_set *set, const struct series_group *group,
		     struct series *current, unsigned int column)
{
	const struct table_value *value = &set->values[set->nr_values - 1];

	if (!current->power) {
		char name[KEY_CELL_MAX + 32];
		struct series *power;
		struct unit watts;

		unit__parse(&watts, "W", 1);
		scnprintf(name, sizeof(name), "%s*%gV", current->public.name, set->spec->volts);
		power = series_set__find(set, group, name, current->public.key, &watts, column);
		if (IS_ERR(power))
			return PTR_ERR(power);
		power->public.interval = current->public.interval;
		current->power = power;
	}
	add_value(set, current->power, value->available,
		  value->value * current->unit.scale * set->spec->volts);
	return 0;
}

/* sysstat's --human writes 4.1M. */
static struct text spell_out(struct text unit, enum table_tool tool)
{
	static const char * const sizes[] = { "KiB", "MiB", "GiB", "TiB" };

	for (size_t i = 0; unit.len == 1 && i < ARRAY_SIZE(sizes); i++) {
		if ((tool == TOOL_IOSTAT || tool == TOOL_SAR) && toupper(*unit.s) == *sizes[i])
			return text__of(sizes[i]);
	}
	return unit;
}

static void read_cell(struct series_set *set, struct series *series,
		      const struct table_layout *layout, const struct cells *cells, unsigned int i,
		      struct text row_unit)
{
	struct text cell = cell_at(cells, i);
	double value = 0, factor = 0;
	struct numeral numeral;
	struct decimal number;

	if (numeral__parse(&numeral, cell)) {
		number = numeral__value(&numeral, layout->columns[i].point);
		factor = unit_factor(series, numeral.unit.len ?
				     spell_out(numeral.unit, layout->tool) : row_unit);
		value = decimal__to_double(&number) * factor;
	} else {
		unit_factor(series, row_unit);
	}
	if ((!factor || !isfinite(value)) && cell.len && !cell__is_missing(cell))
		tally__add(&set->bad_cells, cells->line);
	add_value(set, series, factor, value);
}

int series_set__read(struct series_set *set, const struct table_layout *layout,
		     const struct cells *cells, bool interval, struct series_group **groupp)
{
	struct text row_unit = cell_of(layout, cells, COLUMN_UNIT);
	struct series_group *group;
	int err = 0;

	/* Each column may give a value, and a power beside it. */
	if (array__make_room(set->values, 2 * layout->nr_columns, set->values_alloc) ||
	    make_key(set, layout, cells))
		return no_memory(set);
	group = intern__findnew(&set->groups, set->id.buf, set->id.len);
	if (!group)
		return no_memory(set);
	if (!group->series)
		err = group__init(group, set, layout, interval);
	*groupp = group;

	set->nr_values = 0;
	for (unsigned int i = 0; !err && i < layout->nr_columns; i++) {
		struct series *series = group->series[i];

		if (!series)
			continue;
		read_cell(set, series, layout, cells, i, row_unit);
		if (set->spec->volts && series->unit.quantity == TABLE_CURRENT)
			err = add_power(set, group, series, i);
	}
	return err;
}
