// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>
#include "util/hashmap.h"
#include "util/logs/table-series.h"

/* Longer text in a key or a name is cut. */
#define KEY_CELL_MAX	200

struct series {
	struct table_series public;
	char *name, *key, *label;
	struct unit unit;
	bool has_unit;			/* from its heading, or from its first value */
	const struct series_group *group;	/* that last took it */
	struct series *power;		/* of a current, with volts= */

	/* The unit that a cell last had, and what that makes of its number. */
	char cell_unit[UNIT_NAME_SIZE];
	double cell_factor;
};

static size_t string_hash(long key, void *ctx __maybe_unused)
{
	return str_hash((const char *)key);
}

static bool string_equal(long a, long b, void *ctx __maybe_unused)
{
	return !strcmp((const char *)a, (const char *)b);
}

static int no_memory(const struct series_set *set)
{
	return source__fail(set->spec, -ENOMEM, "cannot read");
}

int series_set__init(struct series_set *set, const struct source_spec *spec)
{
	*set = (struct series_set){
		.spec = spec, .id = STRBUF_INIT, .key = STRBUF_INIT, .counting = true,
		.by_label = hashmap__new(string_hash, string_equal, NULL),
		.groups = hashmap__new(string_hash, string_equal, NULL),
	};
	return IS_ERR(set->by_label) || IS_ERR(set->groups) ? no_memory(set) : 0;
}

static void series__delete(struct series *series)
{
	free(series->name);
	free(series->key);
	free(series->label);
	free(series);
}

void series_set__exit(struct series_set *set)
{
	struct hashmap_entry *entry;
	size_t bucket;

	if (!set->spec)
		return;
	if (!IS_ERR(set->groups)) {
		hashmap__for_each_entry(set->groups, entry, bucket) {
			free(((struct series_group *)entry->pvalue)->id);
			free(entry->pvalue);
		}
	}
	for (unsigned int i = 0; i < set->nr; i++)
		series__delete(set->series[i]);
	hashmap__free(set->groups);
	hashmap__free(set->by_label);
	strbuf_release(&set->id);
	strbuf_release(&set->key);
	free(set->series);
	free(set->values);
}

void series_set__rewind(struct series_set *set)
{
	struct hashmap_entry *entry;
	size_t bucket;

	hashmap__for_each_entry(set->groups, entry, bucket)
		((struct series_group *)entry->pvalue)->has_time = false;
	for (unsigned int i = 0; set->counting && i < set->nr; i++)
		set->series[i]->public.nr_values = 0;
	set->bad_cells = (struct tally){};
}

const struct table_series *series_set__get(const struct series_set *set, unsigned int index)
{
	return index < set->nr ? &set->series[index]->public : NULL;
}

static void series__set_unit(struct series *series, const struct unit *unit)
{
	series->unit = *unit;
	series->has_unit = *unit->name;
	series->public.quantity = unit->quantity;
	series->public.scale = unit->scale;
}

static int series_set__add(struct series_set *set, struct series *series)
{
	if (set->nr == TABLE_SERIES_MAX)
		return source__refuse(set->spec,
				      "it has more than the limit of %d series. Name the key columns with key=, or give key=none",
				      TABLE_SERIES_MAX);
	/* The array is full at each power of two. */
	if (!(set->nr & (set->nr - 1))) {
		struct series **all = realloc(set->series, (set->nr * 2 ?: 1) * sizeof(*all));

		if (!all)
			return no_memory(set);
		set->series = all;
	}
	if (hashmap__add(set->by_label, series->label, series))
		return no_memory(set);
	series->public.index = set->nr;
	set->series[set->nr++] = series;
	return 0;
}

/*
 * A series goes on under a later header if it has the same name and unit there.
 * Otherwise, and for a name that a header has twice, the column tells them apart.
 */
static struct series *series_set__find(struct series_set *set, const struct series_group *group,
				       const char *name, const char *key, const struct unit *unit,
				       unsigned int column)
{
	for (unsigned int nr = 0; ; nr = nr ? nr + 1 : column + 1) {
		struct series *series = zalloc(sizeof(*series)), *old;
		int err = -ENOMEM;

		if (!series)
			return ERR_PTR(no_memory(set));
		series->key = strdup(key);
		if (asprintf(&series->name, "%s%s%.0u", name, nr ? "#" : "", nr) < 0)
			series->name = NULL;
		if (!series->name || asprintf(&series->label, "%s%s%s%s", series->name,
					      *key ? "[" : "", key, *key ? "]" : "") < 0)
			series->label = NULL;
		if (!series->key || !series->label) {
			series__delete(series);
			return ERR_PTR(no_memory(set));
		}

		if (hashmap__find(set->by_label, series->label, &old)) {
			series__delete(series);
			if (old->group == group ||
			    (*unit->name && strcmp(unit->name, old->unit.name)))
				continue;
			old->group = group;
			return old;
		}

		err = series_set__add(set, series);
		if (err) {
			series__delete(series);
			return ERR_PTR(err);
		}
		series->public.name = series->name;
		series->public.key = series->key;
		series->public.label = series->label;
		series->public.unit = series->unit.name;
		series->group = group;
		series__set_unit(series, unit);
		/* What is in a heading's brackets may be no unit at all. Its cells know better. */
		series->has_unit = unit->quantity;
		return series;
	}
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
			err = err					     ?:
				      strbuf_addstr(&set->key, column->name) ?:
				      strbuf_addch(&set->key, '=');
		err = err ?: add_text(&set->key, cell);
	}
	return err ?: strbuf_addch(&set->id, layout->index + 1) ?:
	       strbuf_add(&set->id, set->key.buf, set->key.len) ?: strbuf_addch(&set->id, '\n') ?:
	       add_text(&set->id, cell_of(layout, cells, COLUMN_NAME));
}

static struct series_group *group__new(struct series_set *set, const struct table_layout *layout,
				       bool interval)
{
	struct series_group *group = zalloc(sizeof(*group) + layout->nr_columns * sizeof(void *));
	const char *row_name = set->id.buf + 1 + set->key.len + 1;
	char *id = strdup(set->id.buf);

	if (!group || !id || hashmap__add(set->groups, id, group)) {
		free(group);
		free(id);
		return ERR_PTR(no_memory(set));
	}
	group->id = id;

	for (unsigned int i = 0; i < layout->nr_columns; i++) {
		const struct column *column = &layout->columns[i];
		struct series *series;

		if (column->role != COLUMN_VALUE)
			continue;
		series = series_set__find(set, group, *row_name ? row_name : column->name,
					  set->key.buf, &column->unit, i);
		if (IS_ERR(series))
			return ERR_PTR(PTR_ERR(series));
		series->public.interval = interval;
		group->series[i] = series;
	}
	return group;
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
		scnprintf(name, sizeof(name), "%s*%gV", current->name, set->spec->volts);
		power = series_set__find(set, group, name, current->key, &watts, column);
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

/* Each column may give a value, and a power beside it. */
static int make_room(struct series_set *set, const struct table_layout *layout)
{
	if (set->values_size >= 2 * layout->nr_columns)
		return 0;
	free(set->values);
	set->values = calloc(2 * layout->nr_columns, sizeof(*set->values));
	set->values_size = set->values ? 2 * layout->nr_columns : 0;
	return set->values ? 0 : -ENOMEM;
}

int series_set__read(struct series_set *set, const struct table_layout *layout,
		     const struct cells *cells, bool interval, struct series_group **groupp)
{
	struct text row_unit = cell_of(layout, cells, COLUMN_UNIT);
	struct series_group *group = set->last_group;
	int err = 0;

	if (make_room(set, layout) || make_key(set, layout, cells))
		return no_memory(set);
	if ((!group || strcmp(group->id, set->id.buf)) &&
	    !hashmap__find(set->groups, set->id.buf, &group))
		group = group__new(set, layout, interval);
	if (IS_ERR(group))
		return PTR_ERR(group);
	set->last_group = group;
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
