// SPDX-License-Identifier: GPL-2.0
/*
 * The rows of perf stat -I have no header to go by, and their columns depend on
 * the options:
 *
 *   time, [CPU or thread | socket, die, core or node, CPUs in it], count, unit, event, ...
 */
#include "util/logs/table/cell.h"
#include "util/logs/table/perf-stat.h"

static bool is_count(struct text cell)
{
	struct numeral numeral;

	return numeral__parse(&numeral, cell) || (cell.len && *cell.s == '<');
}

static bool is_aggregate(struct text cell)
{
	return cell.len >= 2 && (*cell.s == 'S' || *cell.s == 'N') && isdigit(cell.s[1]);
}

static size_t count_slashes(struct text cell)
{
	size_t nr = 0;

	for (size_t i = 0; i < cell.len; i++)
		nr += cell.s[i] == '/';
	return nr;
}

/* Cells lie in the order of the line, so one can be stretched over the next. */
static void join(struct text *cell, struct text next)
{
	cell->len = next.s + next.len - cell->s;
}

/* With -x: the unit, the event, perhaps a cgroup and a variance, the run time and its share. */
static bool find_event_separated(const struct cells *cells, unsigned int i, struct text *row)
{
	const struct text *cell = cells->cell;

	/* perf stat follows the locale, even where that makes 100,34 two cells. */
	if (cells->separator == ',' && i < cells->nr && cell[i].len == 2 && is_count(cell[i]))
		join(&row[PERF_STAT_VALUE], cell[i++]);
	if (i + 3 >= cells->nr || is_count(cell[i]))
		return false;

	row[PERF_STAT_UNIT] = cell[i++];
	row[PERF_STAT_EVENT] = cell[i++];
	/* Nor does it quote cpu/event=0x3c,umask=0/. */
	for (size_t slashes = count_slashes(row[PERF_STAT_EVENT]); slashes % 2 && i < cells->nr;
	     i++) {
		slashes += count_slashes(cell[i]);
		join(&row[PERF_STAT_EVENT], cell[i]);
	}
	if (i < cells->nr && !is_count(cell[i]) && !row[PERF_STAT_KEY].len)
		row[PERF_STAT_KEY] = cell[i];
	i += i < cells->nr && !is_count(cell[i]);
	return i + 1 < cells->nr && is_count(cell[i]);
}

/* Without -x: perhaps a unit, the event, then a comment or the share in brackets. */
static bool find_event_aligned(const struct cells *cells, unsigned int i, struct text *row)
{
	const struct text *cell = cells->cell;
	const char *point = memchr(cell[0].s, '.', cell[0].len);

	if (i == cells->nr || !point || cell[0].s + cell[0].len - point != 10)
		return false;
	if (i + 1 < cells->nr && cell[i + 1].len && is_letter(*cell[i + 1].s))
		row[PERF_STAT_UNIT] = cell[i++];
	row[PERF_STAT_EVENT] = cell[i];
	return true;
}

bool perf_stat_row__arrange(struct cells *cells)
{
	struct text row[PERF_STAT_COLUMNS];
	struct text *cell = cells->cell;
	unsigned int i = 1;

	if (cells->nr < 3 || !is_count(cell[0]))
		return false;
	for (int column = 0; column < PERF_STAT_COLUMNS; column++)
		row[column] = text__of("");
	row[PERF_STAT_TIME] = cell[0];

	if (!is_count(cell[1])) {
		row[PERF_STAT_KEY] = cell[1];
		i = is_aggregate(cell[1]) && cells->nr > 3 && is_count(cell[3]) ? 3 : 2;
	}
	if (!is_count(cell[i]))
		return false;
	row[PERF_STAT_VALUE] = cell[i++];

	if (!(cells->separator == ' ' ? find_event_aligned : find_event_separated)(cells, i, row) ||
	    !row[PERF_STAT_EVENT].len || is_count(row[PERF_STAT_EVENT]))
		return false;
	memcpy(cell, row, sizeof(row));
	cells->nr = PERF_STAT_COLUMNS;
	return true;
}

bool perf_stat_row__is_metric(const struct cells *cells)
{
	const struct text *cell = cells->cell;

	if (cells->separator == ' ')
		return cells->nr > 2 && (text__among(cell[1], "#") || text__among(cell[2], "#"));
	return cells->nr > 4 && is_count(cell[0]) && !cell[3].len && !cell[4].len;
}
