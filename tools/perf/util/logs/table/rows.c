// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>
#include "util/logs/table/perf-stat.h"
#include "util/logs/table/rows.h"
#include "util/logs/title.h"

/* A file with more different headers than this is not a table. */
#define LAYOUTS_MAX	128
#define HEADING_MAX	200
#define PROBE_ROWS	20

enum row_kind {
	ROW_NOTHING,	/* a rule, or nothing but dashes */
	ROW_TEXT,	/* perhaps a header */
	ROW_REMARK,
	ROW_BLOCK_TIME,
	ROW_DATA,
};

/* Each is known by a heading that no other has, with perhaps a second. */
static const struct {
	const char *headings[2];
	enum table_tool tool;
} signatures[] = {
	{ { "hostname", "interval" },	TOOL_SADF },
	{ { "UID", "Command" },		TOOL_SAR },
	{ { "swpd" },			TOOL_VMSTAT },
	{ { "Busy%" },			TOOL_TURBOSTAT },
	{ { "PkgWatt" },		TOOL_TURBOSTAT },
	{ { "power.draw" },		TOOL_NVIDIA_SMI },
	{ { "utilization.gpu" },	TOOL_NVIDIA_SMI },
	{ { "memory.used" },		TOOL_NVIDIA_SMI },
	{ { "temperature.gpu" },	TOOL_NVIDIA_SMI },
	{ { "gpu", "pwr" },		TOOL_NVIDIA_SMI },
	{ { "System IPC" },		TOOL_PCM },
	{ { "Proc Energy SKT0" },	TOOL_PCM },
};

/* As values of unit=. Its headings have none. */
static const char * const joulescope_units[] = {
	"time:s", "current:A", "voltage:V", "power:W", "charge:As", "energy:J",
};

static void header__clear(struct header *header)
{
	for (unsigned int i = 0; i < header->nr; i++)
		free(header->cell[i]);
	free(header->cell);
	*header = (struct header){};
}

static void layout__delete(struct table_layout *layout)
{
	for (unsigned int i = 0; i < layout->nr_columns; i++) {
		free(layout->columns[i].heading);
		free(layout->columns[i].name);
	}
	for (unsigned int i = 0; i < layout->nr_sample; i++)
		free(layout->sample[i]);
	free(layout->columns);
	free(layout);
}

void table_rows__exit(struct table_rows *rows)
{
	struct table_layout *layout, *next;

	if (!rows->cells.lines)
		return;
	list_for_each_entry_safe(layout, next, &rows->layouts, node)
		layout__delete(layout);
	header__clear(&rows->headers[0]);
	header__clear(&rows->headers[1]);
	cells__exit(&rows->cells);
}

static bool is_rule(struct text cell)
{
	for (size_t i = 0; i < cell.len; i++) {
		if (!cell.s[i] || !strchr("-=:+`", cell.s[i]))
			return false;
	}
	return true;
}

/* Headings may be numbers, as in "time,0,1,2" or "Time,12V,5V". */
static bool is_numbered_header(struct table_rows *rows)
{
	const struct table_layout *layout = rows->layout;
	struct cells *cells = &rows->cells;
	bool timed = false;
	struct stamp stamp;

	if (layout && layout->has_time_heading)
		return cells->nr == layout->nr_columns && cells->cell[0].len &&
		       is_letter(*cells->cell[0].s) &&
		       text__equal(cells->cell[0], text__of(layout->columns[0].heading));
	if (rows->headers[1].has_time && rows->headers[1].nr >= cells->nr)
		return false;

	for (unsigned int i = 0; i < cells->nr && !timed; i++)
		timed = cells->cell[i].len > 1 && is_letter(*cells->cell[i].s) &&
			heading__time_rank(cells->cell[i]) == TIME_SURELY;
	for (unsigned int i = 0; i < cells->nr && timed; i++)
		timed = !cells__is_stamp(cells, cells->cell[i], &stamp);
	return timed;
}

static enum row_kind classify(struct table_rows *rows)
{
	struct cells *cells = &rows->cells;
	unsigned int stamps = 0, words = 0;
	struct numeral numeral;
	struct stamp stamp;

	if (cells->cell[0].len && *cells->cell[0].s == '#' && !cell__is_missing(cells->cell[0]))
		return ROW_TEXT;
	/* The banner of sysstat's tools */
	if (cells->separator == ' ' && text__equal(cells->cell[0], text__of("Linux"))) {
		rows->banner_line = title__parse(cells->text, &rows->banner) ? cells->line : 0;
		return ROW_TEXT;
	}

	/* sadf notes a restart or a comment as a row whose interval is -1. */
	if (cells->nr == 4 && text__equal(cells->cell[1], text__of("-1")) &&
	    cells->cell[3].len > 4 &&
	    (!memcmp(cells->cell[3].s, "LINUX", 5) || !memcmp(cells->cell[3].s, "COM ", 4)))
		return ROW_REMARK;

	for (unsigned int i = 0; i < cells->nr; i++) {
		if (numeral__parse(&numeral, cells->cell[i]))
			return is_numbered_header(rows) ? ROW_TEXT : ROW_DATA;
	}
	for (unsigned int i = 0; i < cells->nr; i++) {
		if (cells__is_stamp(cells, cells->cell[i], &stamp))
			stamps++;
		else
			words += !is_rule(cells->cell[i]) && !cell__is_missing(cells->cell[i]);
	}

	if (!stamps)
		return words ? ROW_TEXT : ROW_NOTHING;
	if (cells->separator != ' ')
		return ROW_DATA;
	/* iostat puts the time above its rows, and sar puts it before its headers too. */
	return cells->nr == 1 ? ROW_BLOCK_TIME : words > 1 ? ROW_TEXT : ROW_DATA;
}

static void drop_header(struct table_rows *rows, struct header *header)
{
	if (header->line)
		tally__add(rows->started ? &rows->strange : &rows->titles, header->line);
	header__clear(header);
}

/* Words that stand over what is one cell in a row. */
static bool continues_heading(const char *heading, struct text word)
{
	return text__among(text__of(heading), "date yyyymmdd") &&
	       text__among(word, "time hh:mm:ss");
}

static bool is_unit(const char *cell)
{
	struct unit unit;

	return unit__parse(&unit, cell, strlen(cell));
}

/* Where both rows head a time, as Campbell's do, most units may be ones that we do not know. */
static bool is_units_row(const struct header *top, const struct header *below)
{
	bool twins = top->has_time && below->has_time && top->nr == below->nr &&
		     top->line + 1 == below->line;
	unsigned int units = 0, others = 0;

	for (unsigned int i = 0; i < below->nr; i++) {
		const char *cell = below->cell[i];

		if (is_unit(cell) || *cell == '(' || *cell == '[')
			units++;
		else
			others += !is_rule(text__of(cell));
		twins = twins && !is_unit(top->cell[i]);
	}
	return units > others || (twins && units);
}

static int keep_header(struct table_rows *rows)
{
	struct cells *cells = &rows->cells;
	const struct header *last = &rows->headers[1];
	struct header header = { .line = cells->line };
	bool aligned = cells->separator == ' ';
	struct stamp stamp;

	header.comment = cells->cell[0].len && *cells->cell[0].s == '#';
	header.cell = calloc(cells->nr, sizeof(*header.cell));
	for (unsigned int i = 0; header.cell && i < cells->nr; i++) {
		struct text cell = cells->cell[i];

		if (cell.len && *cell.s == '#' && (!i || (cell.len > 1 && cell.s[1] == ' ')))
			cell = text__trim((struct text){ cell.s + 1, cell.len - 1 });
		if (aligned && ((!i && (!cell.len || text__among(cell, "avg-cpu:"))) ||
				(header.nr && continues_heading(header.cell[header.nr - 1], cell))))
			continue;
		if (aligned && header.nr && header.nr < 64 && cell.s[-1] == ' ' &&
		    !is_blank(cell.s[-2]))
			header.close |= 1ULL << header.nr;
		if (aligned && !i && cells__is_stamp(cells, cell, &stamp)) {
			cell = text__of("time");
			header.stamped = true;
		}
		cell.len -= cell.len > 1 && cell.s[cell.len - 1] == ':';

		header.has_time |= heading__time_rank(cell) > TIME_UNLIKELY &&
				   !duration__unit_strict(cell.s, cell.len) &&
				   (cell.len > 1 || !header.nr);
		header.cell[header.nr] = strndup(cell.s, min_t(size_t, cell.len, HEADING_MAX));
		if (!header.cell[header.nr++]) {
			header__clear(&header);
			return -ENOMEM;
		}
	}
	if (!header.cell)
		return -ENOMEM;

	/* A remark under a header, or under its row of units, must not push the header out. */
	if ((header.nr < 2 && last->nr >= 2) ||
	    (!header.has_time && rows->headers[0].has_time && header.nr <= last->nr &&
	     is_units_row(&rows->headers[0], last)) ||
	    (header.comment && last->has_time && !last->comment && header.nr <= last->nr &&
	     !header.has_time)) {
		drop_header(rows, &header);
		return 0;
	}
	drop_header(rows, &rows->headers[0]);
	rows->headers[0] = rows->headers[1];
	rows->headers[1] = header;
	return 0;
}

/* Among rows, "error,timeout" is no new header. */
static bool follows_on(const struct header *header, const struct table_layout *layout)
{
	for (unsigned int i = 0; i < header->nr; i++) {
		const char *heading = header->cell[i];

		if (heading__time_rank(text__of(heading)) == TIME_SURELY ||
		    (i < layout->nr_columns && !strcmp(heading, layout->columns[i].heading)))
			return true;
	}
	return header->nr != layout->nr_columns;
}

/* The last column of pidstat, ps and top may have blanks. */
static bool is_command(const char *heading)
{
	return text__among(text__of(heading), "command cmd args");
}

/* Whether @header can be that of the row in hand. */
static bool heads_row(const struct table_rows *rows, const struct header *header)
{
	const struct table_layout *layout = rows->layout;
	unsigned int nr = rows->cells.nr;

	if (!header->nr)
		return false;
	if (rows->cells.separator == ' ')
		return header->nr == nr || (header->nr < nr && (header->stamped ||
			(header->nr > 2 && is_command(header->cell[header->nr - 1]))));
	if (header->has_time)
		return header->nr > 1 &&
		       (!layout || !layout->has_time_heading || follows_on(header, layout));
	return header->nr >= nr && header->nr > 1 &&
	       !(layout && layout->has_time_heading && header->nr <= layout->nr_columns);
}

/* Each of its names stands over several of @below's, with empty cells or itself after it. */
static bool is_groups_row(const struct header *top, const struct header *below)
{
	unsigned int groups = 0, gaps = 0;

	for (unsigned int i = 0; i < top->nr; i++) {
		if (!*top->cell[i] || (i && !strcmp(top->cell[i], top->cell[i - 1])))
			gaps++;
		else
			groups++;
	}
	return gaps && (groups > 1 || !*top->cell[0]) && !top->comment && top->nr <= below->nr &&
	       top->line + 1 == below->line;
}

/* Joins the second row of a header, which has units or the rest of the names, to the first. */
static int join_headers(struct header *top, const struct header *below, bool aligned)
{
	unsigned int nr = max(top->nr, below->nr);
	char **joined = calloc(nr, sizeof(*joined));
	struct header result = *top;
	const bool is_units = is_units_row(top, below);
	const char *group = "";

	if (!joined)
		return -ENOMEM;
	result.cell = joined;
	result.has_time |= below->has_time;
	for (result.nr = 0; result.nr < nr; result.nr++) {
		unsigned int i = result.nr;
		const char *name = i < top->nr ? top->cell[i] : "";
		const char *more = i < below->nr ? below->cell[i] : "";
		bool is_its_unit = is_unit(more) && (!below->has_time || is_units);
		struct unit unit, own;
		struct text stem;
		int len;

		group = *name ? name : group;
		stem = heading__split(text__of(group), &unit);
		heading__split(text__of(more), &own);
		if (is_its_unit && (!*unit.name || !*name))
			len = asprintf(&joined[i], "%s [%s]", group, more);
		else if (is_its_unit || is_rule(text__of(more)) || aligned)
			len = asprintf(&joined[i], "%s", name);
		else if (strlen(more) > 1 && heading__time_rank(text__of(more)) == TIME_SURELY)
			len = asprintf(&joined[i], "%s", more);
		else if (*unit.name && !*own.name)
			len = asprintf(&joined[i], "%.*s %s [%s]", (int)stem.len, stem.s, more,
				       unit.name);
		else
			len = asprintf(&joined[i], "%s%s%s", group, *group ? " " : "", more);
		if (len < 0) {
			header__clear(&result);
			return -ENOMEM;
		}
	}
	header__clear(top);
	*top = result;
	return 0;
}

static bool layout__has(const struct table_layout *layout, const struct header *header,
			unsigned int nr)
{
	if (layout->headed != !!header || layout->nr_columns != nr)
		return false;
	for (unsigned int i = 0; header && i < nr; i++) {
		if (strcmp(layout->columns[i].heading, header->cell[i]))
			return false;
	}
	return true;
}

static int column__init(struct column *column, const char *heading, unsigned int nr)
{
	struct text name = heading__split(text__of(heading), &column->unit);

	column->heading = strdup(heading);
	if (name.len)
		column->name = strndup(name.s, name.len);
	else if (asprintf(&column->name, "column%u", nr) < 0)
		column->name = NULL;
	return column->heading && column->name ? 0 : -ENOMEM;
}

static enum table_tool find_tool(const struct table_rows *rows, const struct table_layout *layout,
				 const struct header *header)
{
	if (rows->perf_stat)
		return TOOL_PERF_STAT;
	if (header && header->stamped)
		return TOOL_SAR;
	for (size_t i = 0; i < ARRAY_SIZE(signatures); i++) {
		const char * const *headings = signatures[i].headings;

		if (table_layout__find(layout, headings[0]) >= 0 &&
		    table_layout__find(layout, headings[1] ?: headings[0]) >= 0)
			return signatures[i].tool;
	}
	if (*rows->block_time && (table_layout__find(layout, "Device") >= 0 ||
				  table_layout__find(layout, "%iowait") >= 0))
		return TOOL_IOSTAT;
	return TOOL_OTHER;
}

static void name_units(struct table_layout *layout, const char * const *settings, size_t most)
{
	for (size_t i = 0; i < most && settings[i]; i++) {
		const char *unit = strrchr(settings[i], ':') + 1;
		int column = table_layout__find_unit(layout, settings[i]);

		if (column >= 0)
			unit__parse(&layout->columns[column].unit, unit, strlen(unit));
	}
}

static bool is_joulescopes(const struct table_layout *layout)
{
	for (size_t i = 0; i < ARRAY_SIZE(joulescope_units); i++) {
		int column = table_layout__find_unit(layout, joulescope_units[i]);

		if (column < 0 || *layout->columns[column].unit.name)
			return false;
	}
	return true;
}

static struct table_layout *layout__new(struct table_rows *rows, const struct header *header,
					unsigned int nr)
{
	struct table_layout *layout = zalloc(sizeof(*layout));

	if (!layout)
		return NULL;
	layout->columns = calloc(nr, sizeof(*layout->columns));
	for (unsigned int i = 0; layout->columns && i < nr; i++) {
		layout->nr_columns++;
		if (column__init(&layout->columns[i], header ? header->cell[i] : "", i + 1))
			goto fail;
	}
	if (!layout->columns)
		goto fail;

	layout->headed = header;
	layout->has_time_heading = header && header->has_time;
	layout->tool = find_tool(rows, layout, header);
	if (is_joulescopes(layout)) {
		layout->tool = TOOL_JOULESCOPE;
		name_units(layout, joulescope_units, ARRAY_SIZE(joulescope_units));
	}
	name_units(layout, rows->cells.lines->spec->units, SOURCE_UNITS_MAX);
	scnprintf(layout->block_time, sizeof(layout->block_time), "%s", rows->block_time);
	if (rows->perf_stat) {
		layout->columns[PERF_STAT_KEY].role = COLUMN_KEY;
		layout->columns[PERF_STAT_EVENT].role = COLUMN_NAME;
		layout->columns[PERF_STAT_UNIT].role = COLUMN_UNIT;
		layout->columns[PERF_STAT_VALUE].role = COLUMN_VALUE;
	}
	layout->index = rows->nr_layouts++;
	list_add_tail(&layout->node, &rows->layouts);
	return layout;
fail:
	layout__delete(layout);
	return NULL;
}

/* With no @header, the layout is that of all rows as wide as this one. */
static int use_layout(struct table_rows *rows, const struct header *header)
{
	unsigned int nr = header ? header->nr : rows->cells.nr;
	struct table_layout *layout;

	list_for_each_entry(layout, &rows->layouts, node) {
		if (layout__has(layout, header, nr)) {
			rows->layout = layout;
			return 0;
		}
	}
	rows->layout = NULL;
	if (rows->nr_layouts == LAYOUTS_MAX)
		return 0;
	rows->layout = layout__new(rows, header, nr);
	return rows->layout ? 0 : -ENOMEM;
}

static int header__insert(struct header *header, unsigned int at, char *heading)
{
	char **cell = heading ? realloc(header->cell, (header->nr + 1) * sizeof(*cell)) : NULL;

	if (!cell) {
		free(heading);
		return -ENOMEM;
	}
	memmove(cell + at + 1, cell + at, (header->nr++ - at) * sizeof(*cell));
	cell[at] = heading;
	header->cell = cell;
	return 0;
}

/* Where columns are set apart by several blanks, "Power draw" may be one heading. */
static int join_words(struct header *header)
{
	for (; header->close; header->nr--) {
		const int i = 63 - __builtin_clzll(header->close);
		char **cell = header->cell, *both;

		if (asprintf(&both, "%s %s", cell[i - 1], cell[i]) < 0)
			return -ENOMEM;
		free(cell[i - 1]);
		free(cell[i]);
		cell[i - 1] = both;
		memmove(cell + i, cell + i + 1, (header->nr - i - 1) * sizeof(*cell));
		header->close ^= 1ULL << i;
	}
	return 0;
}

/* Adds the headings that some programs leave out. */
static int complete_header(const struct cells *cells, struct header *header)
{
	struct text first = cells->cell[0];
	int err = 0;

	if (cells->nr > 1 && header->nr - __builtin_popcountll(header->close) == cells->nr)
		return join_words(header);
	if (header->nr < 2 || header->nr >= cells->nr)
		return 0;

	/* sadf's CPU* stands for the sum, and then each CPU. */
	if (!strcmp(header->cell[header->nr - 1], "CPU*")) {
		memcpy(header->cell[header->nr - 1], "all", sizeof("all"));
		for (int cpu = 0; !err && header->nr < cells->nr; cpu++) {
			char heading[16];

			scnprintf(heading, sizeof(heading), "CPU%d", cpu);
			err = header__insert(header, header->nr, strdup(heading));
		}
	} else if (cells->separator == ' ' && header->nr + 1 == cells->nr && !header->stamped &&
		   !is_command(header->cell[header->nr - 1]) && first.len && is_letter(*first.s) &&
		   !memchr(first.s, ':', first.len)) {
		/* vmstat -d has nothing above the names of the disks. */
		err = header__insert(header, 0, strdup(""));
	}
	return err;
}

/* A row of data shows which of the lines of text above it were its header. */
static int use_headers(struct table_rows *rows)
{
	struct header *top = &rows->headers[0], *below = &rows->headers[1], *header = NULL;
	bool aligned = rows->cells.separator == ' ', two = false;
	int err = complete_header(&rows->cells, below);

	if (err)
		return err;
	if (heads_row(rows, top) && (!aligned || top->nr == below->nr))
		two = is_units_row(top, below) ||
		      (top->has_time && !below->has_time && below->nr >= top->nr);
	if (two || (!aligned && heads_row(rows, below) && is_groups_row(top, below))) {
		err = join_headers(top, below, aligned);
		header__clear(below);
		header = top;
	} else if (heads_row(rows, below) && !(heads_row(rows, top) && !aligned &&
					       top->nr == rows->cells.nr && below->nr < top->nr)) {
		header = below;
		/* vmstat has a row of groups above the names. */
		if (aligned && top->line + 1 == below->line)
			header__clear(top);
	} else if (heads_row(rows, top)) {
		header = top;
	}

	if (header) {
		err = err ?: use_layout(rows, header);
		header__clear(header);
	}
	drop_header(rows, top);
	drop_header(rows, below);
	return err;
}

static bool row_fits(const struct table_rows *rows)
{
	const struct table_layout *layout = rows->layout;
	unsigned int nr = rows->cells.nr;

	if (!layout)
		return false;
	if (rows->cells.separator == ' ')
		return nr == layout->nr_columns ||
		       (nr > layout->nr_columns &&
			(layout->tool == TOOL_SAR ||
			 is_command(layout->columns[layout->nr_columns - 1].heading)));
	return nr <= layout->nr_columns;
}

/* Returns 1 if the row has a layout. */
static int take_row(struct table_rows *rows)
{
	int err = rows->headers[1].line ? use_headers(rows) : 0;

	if (!err && !row_fits(rows) && (!rows->layout || !rows->layout->headed ||
					(!rows->layout->has_time_heading && !rows->layout->tool &&
					 rows->cells.separator != ' ')))
		err = use_layout(rows, NULL);
	if (err)
		return err;
	rows->started = true;
	if (row_fits(rows))
		return 1;
	tally__add(&rows->misfits, rows->cells.line);
	return 0;
}

static int take_perf_stat_row(struct table_rows *rows)
{
	struct cells *cells = &rows->cells;

	if (perf_stat_row__arrange(cells))
		return take_row(rows);
	if (!perf_stat_row__is_metric(cells) && !(cells->cell[0].len && *cells->cell[0].s == '#'))
		tally__add(rows->started ? &rows->strange : &rows->titles, cells->line);
	return 0;
}

static int take_line(struct table_rows *rows)
{
	struct text first = rows->cells.cell[0];

	if (rows->perf_stat)
		return take_perf_stat_row(rows);

	switch (classify(rows)) {
	case ROW_DATA:
		return take_row(rows);
	case ROW_TEXT:
		return keep_header(rows);
	case ROW_REMARK:
		tally__add(&rows->strange, rows->cells.line);
		return 0;
	case ROW_BLOCK_TIME:
		scnprintf(rows->block_time, sizeof(rows->block_time), "%.*s", (int)first.len,
			  first.s);
		return 0;
	case ROW_NOTHING:
	default:
		return 0;
	}
}

int table_rows__next(struct table_rows *rows)
{
	int ret;

	while ((ret = cells__next(&rows->cells)) > 0) {
		ret = take_line(rows);
		if (ret)
			return ret < 0 ? source__fail(rows->cells.lines->spec, ret, "cannot read") :
					 1;
	}
	drop_header(rows, &rows->headers[0]);
	drop_header(rows, &rows->headers[1]);
	return ret;
}

int table_rows__rewind(struct table_rows *rows)
{
	header__clear(&rows->headers[0]);
	header__clear(&rows->headers[1]);
	rows->layout = NULL;
	rows->started = false;
	rows->banner_line = 0;
	rows->block_time[0] = '\0';
	rows->titles = (struct tally){};
	rows->strange = (struct tally){};
	rows->misfits = (struct tally){};
	rows->cells.parser.form = NULL;
	return lines__rewind(rows->cells.lines);
}

/* Rows of that shape are perf stat's, unless they are under a header that it does not write. */
static int probe_perf_stat(struct table_rows *rows)
{
	struct cells *cells = &rows->cells;
	bool headed = false;
	int ret = table_rows__rewind(rows);

	for (int nr = 0; !ret && nr < PROBE_ROWS && (ret = cells__next(cells)) > 0; nr++) {
		ret = 0;
		if (perf_stat_row__arrange(cells)) {
			rows->perf_stat = !headed;
			break;
		}
		headed |= cells->nr >= 3 && heading__time_rank(cells->cell[0]) == TIME_SURELY &&
			  !text__among(cells->cell[cells->nr - 1], "events");
	}
	return min(ret, 0);
}

int table_rows__init(struct table_rows *rows, struct lines *lines,
		     const struct stamp_choice *choice)
{
	*rows = (struct table_rows){};
	INIT_LIST_HEAD(&rows->layouts);
	cells__init(&rows->cells, lines, choice);
	return cells__find_separator(&rows->cells) ?: probe_perf_stat(rows) ?:
	       table_rows__rewind(rows);
}
