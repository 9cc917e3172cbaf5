// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include "util/logs/table.h"
#include "util/timeline/svg-rows.h"

struct function_count {
	const struct timeline_function	*function;
	u64				nr_samples;
	size_t				order;
};

int svg_levels__place(struct svg_levels *levels, const struct timeline_entry *span)
{
	unsigned int level = 0;

	/* One CPU's gaps overlap only by rounding. */
	while (span->kind != TIMELINE_GAP && level < levels->nr &&
	       levels->ends_ns[level] > span->time_ns)
		level++;
	if (level == SVG_MAX_LEVELS)
		return -1;

	levels->ends_ns[level] = span->end_ns;
	levels->nr = max(levels->nr, level + 1);
	return level;
}

static bool is_alarm_word(const char *word, size_t len)
{
	static const char * const words[] = {
		"alert", "crit", "critical", "emerg", "error", "fatal", "panic", "severe", "warn",
		"warning",
	};

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (strlen(words[i]) == len && !strncasecmp(word, words[i], len))
			return true;
	}
	return false;
}

bool svg__is_alarm(const struct timeline_entry *entry)
{
	if (entry->kind != TIMELINE_LOG)
		return entry->kind == TIMELINE_STEP || entry->kind == TIMELINE_LOST;

	for (size_t i = 0; i < entry->len; i++) {
		size_t start = i;

		while (i < entry->len && (isalnum(entry->text[i]) || entry->text[i] == '_'))
			i++;
		if (is_alarm_word(entry->text + start, i - start))
			return true;
	}
	return false;
}

void svg_rows__init(struct svg_rows *rows)
{
	*rows = (struct svg_rows) {};
	intern__init(&rows->rows, sizeof(struct svg_row));
	intern__init(&rows->functions, sizeof(struct function_count));
}

void svg_rows__exit(struct svg_rows *rows)
{
	intern__clear(&rows->rows);
	intern__clear(&rows->functions);
}

static enum svg_row_type row_type(const struct timeline_entry *entry)
{
	if (entry->kind == TIMELINE_VALUES)
		return SVG_ROW_COUNTER;
	if (entry->kind == TIMELINE_GAP)
		return SVG_ROW_GAPS;
	if (entry->kind == TIMELINE_STEP || entry->kind == TIMELINE_LOST)
		return SVG_ROW_NOTICES;
	return entry->thread ? SVG_ROW_THREAD : SVG_ROW_LOG;
}

static const void *row_owner(const struct timeline_entry *entry, const struct table_series *series)
{
	if (series)
		return series;
	return entry->thread ? (const void *)entry->thread : entry->source;
}

static long row_key(const struct timeline_entry *entry)
{
	long type = row_type(entry);

	return type == SVG_ROW_GAPS ? -2L - entry->cpu : type;
}

struct svg_row *svg_rows__find(const struct svg_rows *rows, const struct timeline_entry *entry,
			       const struct table_series *series)
{
	const void *owner = row_owner(entry, series);

	return intern__find_pair(&rows->rows, owner, row_key(entry));
}

static struct svg_row *count_in_row(struct svg_rows *rows, const struct timeline_entry *entry,
				    const struct table_series *series)
{
	const void *owner = row_owner(entry, series);
	struct svg_row *row = intern__findnew_pair(&rows->rows, owner, row_key(entry));

	if (row && !row->nr_entries++) {
		row->type = row_type(entry);
		row->source = entry->source;
		row->thread = entry->thread;
		row->series = series;
		row->cpu = entry->cpu;
		row->min = INFINITY;
		row->max = -INFINITY;
		row->order = rows->rows.nr;
	}
	return row;
}

static int add_values(struct svg_rows *rows, const struct timeline_entry *entry)
{
	for (unsigned int i = 0; i < entry->nr_values; i++) {
		const struct table_value *value = &entry->values[i];
		struct svg_row *row = count_in_row(rows, entry, value->series);

		if (!row)
			return -ENOMEM;
		if (!value->available)
			continue;
		row->min = fmin(row->min, value->value);
		row->max = fmax(row->max, value->value);
	}
	return 0;
}

static int add_sample(struct svg_rows *rows, struct svg_row *row,
		      const struct timeline_entry *entry)
{
	struct function_count *count;

	if (!row->event)
		row->event = entry->event;
	if (row->event != entry->event)
		return 0;

	count = intern__findnew_pair(&rows->functions, entry->stack->function, 0);
	if (!count)
		return -ENOMEM;
	if (!count->nr_samples++) {
		count->function = entry->stack->function;
		count->order = rows->functions.nr;
	}
	rows->nr_samples++;
	return 0;
}

int svg_rows__add(struct svg_rows *rows, const struct timeline_entry *entry)
{
	struct svg_row *row;

	if (entry->kind == TIMELINE_VALUES)
		return add_values(rows, entry);

	row = count_in_row(rows, entry, NULL);
	if (!row)
		return -ENOMEM;

	if (entry->kind == TIMELINE_SAMPLE)
		return add_sample(rows, row, entry);
	if (entry->kind == TIMELINE_STATE) {
		row->has_states = true;
		rows->has_states = true;
		return 0;
	}
	row->has_alarms = row->has_alarms || svg__is_alarm(entry);
	if (entry->kind == TIMELINE_BEGIN || entry->kind == TIMELINE_GAP)
		svg_levels__place(&row->levels, entry);
	else
		row->nr_instants++;
	return 0;
}

static int compare(s64 a, s64 b)
{
	return (a > b) - (a < b);
}

static void sort_items(struct intern_table *map, int (*cmp)(const void *, const void *))
{
	if (map->nr)
		qsort(map->items, map->nr, sizeof(*map->items), cmp);
}

static int function__cmp(const void *a, const void *b)
{
	const struct function_count *x = *(void * const *)a, *y = *(void * const *)b;

	return compare(y->nr_samples, x->nr_samples) ?: compare(x->order, y->order);
}

static void name_functions(struct svg_rows *rows)
{
	sort_items(&rows->functions, function__cmp);
	for (size_t i = 0; i < rows->functions.nr; i++) {
		const struct function_count *count = rows->functions.items[i];

		if (i < SVG_NAMED_FUNCTIONS)
			rows->named[i] = count->function;
		rows->shares[min_t(size_t, i, SVG_NAMED_FUNCTIONS)] +=
			(double)count->nr_samples / rows->nr_samples;
	}
}

static int row__cmp_group(const struct svg_row *x, const struct svg_row *y)
{
	return compare(x->source->index, y->source->index) ?: compare(x->type, y->type);
}

/* A counter that moves says more than one that does not, and a busy thread than an idle one. */
static u64 row__interest(const struct svg_row *row)
{
	return row->type == SVG_ROW_COUNTER ? row->min < row->max : row->nr_entries;
}

static int row__cmp_interest(const void *a, const void *b)
{
	const struct svg_row *x = *(void * const *)a, *y = *(void * const *)b;

	return row__cmp_group(x, y) ?: compare(row__interest(y), row__interest(x)) ?:
	       compare(x->order, y->order);
}

static int row__cmp_rank(const void *a, const void *b)
{
	const struct svg_row *x = *(void * const *)a, *y = *(void * const *)b;

	return compare(x->rank, y->rank) ?: row__cmp_group(x, y);
}

static long row__number(const struct svg_row *row)
{
	if (row->thread)
		return row->thread->tid;
	return row->type == SVG_ROW_GAPS ? row->cpu : 0;
}

static int row__cmp_place(const void *a, const void *b)
{
	const struct svg_row *x = *(void * const *)a, *y = *(void * const *)b;

	return compare(y->shown, x->shown) ?: row__cmp_group(x, y) ?:
	       compare(row__number(x), row__number(y)) ?: compare(x->order, y->order);
}

unsigned int svg_row__label_lines(const struct svg_row *row)
{
	u64 most = row->type == SVG_ROW_THREAD ? 1 : SVG_MAX_LABEL_LINES;

	return min(row->nr_instants, most);
}

static int row__height(const struct svg_row *row)
{
	return (row->levels.nr + svg_row__label_lines(row)) * SVG_LINE_HEIGHT +
	       (row->event ? SVG_SAMPLES_HEIGHT : 0) + (row->series ? SVG_COUNTER_HEIGHT : 0) +
	       (row->has_states ? SVG_STATES_HEIGHT : 0) + 2 * SVG_ROW_PADDING;
}

/* Every source's first row of each type comes before any second, until the room is used. */
static void choose_rows(struct svg_rows *rows)
{
	struct svg_row **list = (struct svg_row **)rows->rows.items;
	int room = SVG_ROWS_MAX_HEIGHT;

	sort_items(&rows->rows, row__cmp_interest);
	for (size_t i = 1; i < rows->rows.nr; i++)
		list[i]->rank = row__cmp_group(list[i - 1], list[i]) ? 0 : list[i - 1]->rank + 1;

	sort_items(&rows->rows, row__cmp_rank);
	for (size_t i = 0; i < rows->rows.nr; i++) {
		struct svg_row *row = list[i];
		int need;

		row->height = row__height(row);
		need = row->height + (row->rank ? 0 : SVG_HEADING_HEIGHT);
		row->shown = !rows->nr_hidden && need <= room;
		if (row->shown)
			room -= need;
		else
			rows->nr_hidden++;
	}
}

void svg_rows__lay_out(struct svg_rows *rows, int y)
{
	struct svg_row **list = (struct svg_row **)rows->rows.items;

	name_functions(rows);
	choose_rows(rows);

	sort_items(&rows->rows, row__cmp_place);
	for (size_t i = 0; i < rows->rows.nr && list[i]->shown; i++) {
		struct svg_row *row = list[i];

		row->first_of_source = !i || list[i - 1]->source != row->source;
		if (row->first_of_source)
			rows->height += SVG_HEADING_HEIGHT;
		row->y = y + rows->height;
		rows->height += row->height;
	}
}
