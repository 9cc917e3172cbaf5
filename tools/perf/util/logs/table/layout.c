// SPDX-License-Identifier: GPL-2.0
/* What each column of a table holds, and which has the time. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include "util/logs/table/layout.h"

#define SAMPLE_BYTES	(256 << 10)
/* The time column is chosen on so many rows. */
#define TIME_ROWS	32
#define STAMP_MAX	128

/* A spreadsheet's serial dates, from 2000 to 2100. */
#define SERIAL_MIN	36526
#define SERIAL_MAX	73051

/* Why a column may be the time. The best reason wins. */
enum time_claim {
	CLAIM_NONE,
	CLAIM_FIRST_RISING,
	CLAIM_UNNAMED_EPOCH,
	CLAIM_MAYBE_NUMBER,
	CLAIM_NUMBER,
	CLAIM_BLOCK,
	CLAIM_TIME_OF_DAY,
	CLAIM_EPOCH,
	CLAIM_DATED,
	CLAIM_DATED_BY_NAME,
};

static int keep_sample(struct table_layout *layout, const struct cells *cells)
{
	size_t size = layout->nr_columns * sizeof(struct text);
	unsigned int nr = min(cells->nr, layout->nr_columns);
	struct text *row;
	char *s;

	for (unsigned int i = 0; i < nr; i++)
		size += cells->cell[i].len;
	row = malloc(size);
	if (!row)
		return -ENOMEM;

	s = (char *)(row + layout->nr_columns);
	for (unsigned int i = 0; i < layout->nr_columns; i++) {
		row[i] = (struct text){ s, i < nr ? cells->cell[i].len : 0 };
		if (row[i].len)
			s = mempcpy(s, cells->cell[i].s, row[i].len);
	}
	layout->sample[layout->nr_sample++] = row;
	layout->sample_bytes += size;
	return 0;
}

static bool is_bits(struct text cell)
{
	for (size_t i = 0; i < cell.len; i++) {
		if (cell.s[i] != '0' && cell.s[i] != '1')
			return false;
	}
	return cell.len >= 4;
}

static void observe_cell(struct column *column, struct text cell, u64 line)
{
	struct numeral numeral;

	if (!numeral__parse(&numeral, cell)) {
		if (cell__is_missing(cell))
			column->nr_missing++;
		else
			column->nr_texts += !!cell.len;
		return;
	}

	column->nr_numbers++;
	column->nr_points += numeral.point == '.';
	column->nr_commas += numeral.point == ',';
	if (is_bits(cell)) {
		column->nr_bits++;
		column->has_zero_padding |= *cell.s == '0';
	}
	if (numeral.doubtful == ',') {
		if (!column->doubtful_commas.nr)
			scnprintf(column->doubtful_example, sizeof(column->doubtful_example),
				  "%.*s", (int)cell.len, cell.s);
		tally__add(&column->doubtful_commas, line);
	}
}

int table_layout__observe(struct table_layout *layout, const struct cells *cells)
{
	unsigned int nr = min(cells->nr, layout->nr_columns);

	if (layout->nr_sample < LAYOUT_SAMPLE_ROWS && layout->sample_bytes < SAMPLE_BYTES &&
	    keep_sample(layout, cells))
		return -ENOMEM;

	if (!layout->nr_rows++)
		layout->first_line = cells->line;
	for (unsigned int i = 0; i < nr; i++) {
		struct column *column = &layout->columns[i];

		observe_cell(column, cells->cell[i], cells->line);
		if (!column->varies)
			column->varies = !text__equal(cells->cell[i], layout->sample[0][i]);
	}
	return 0;
}

int table_layout__find(const struct table_layout *layout, const char *name)
{
	char *end;
	long nr = strtol(name, &end, 10);

	for (unsigned int i = 0; i < layout->nr_columns; i++) {
		if (!strcasecmp(name, layout->columns[i].heading) ||
		    !strcasecmp(name, layout->columns[i].name))
			return i;
	}
	if (*end || !nr || nr > (long)layout->nr_columns || nr < -(long)layout->nr_columns)
		return -1;
	return nr > 0 ? nr - 1 : layout->nr_columns + nr;
}

int table_layout__find_unit(const struct table_layout *layout, const char *setting)
{
	char name[256];

	scnprintf(name, sizeof(name), "%.*s", (int)(strrchr(setting, ':') - setting), setting);
	return table_layout__find(layout, name);
}

static bool is_plain(struct text cell, char point)
{
	for (size_t i = 0; i < cell.len; i++) {
		if (!isdigit(cell.s[i]) && (cell.s[i] != '.' || point != '.'))
			return false;
	}
	return true;
}

/* The text of a row's stamp, in @buf if it must be put together or made plain. */
static struct text stamp_text(const struct table_layout *layout, const struct text *cell,
			      unsigned int nr, char *buf)
{
	struct text time, date;
	struct numeral numeral;
	struct decimal number;
	struct say day;

	if (max(layout->time, layout->date) >= (int)nr)
		return text__of("");
	time = cell[layout->time];
	if (layout->date >= 0) {
		date = cell[layout->date];
		if (date.len == 5 && numeral__parse(&numeral, date) && !numeral.number.has_point &&
		    numeral.number.digits >= SERIAL_MIN && numeral.number.digits < SERIAL_MAX) {
			day = say_day(numeral.number.digits - SERIAL_1970);
			date = text__of(day.s);
		}
		return (struct text){ buf, scnprintf(buf, STAMP_MAX, "%.*s %.*s", (int)date.len,
						     date.s, (int)time.len, time.s) };
	}

	if (is_plain(time, layout->columns[layout->time].point) || !numeral__parse(&numeral, time))
		return time;
	number = numeral__value(&numeral, layout->columns[layout->time].point);
	return (struct text){ buf, scnprintf(buf, STAMP_MAX, "%s%" PRIu64 "e%d%s%.*s",
					     number.negative ? "-" : "", number.digits,
					     number.exponent, numeral.unit.len ? " " : "",
					     (int)numeral.unit.len, numeral.unit.s ?: "") };
}

/* vmstat heads its stamps with their zone. */
static void add_heading_zone(const struct table_layout *layout, struct stamp *stamp)
{
	const char *heading = layout->columns[layout->time].heading;
	size_t len = strlen(heading);

	if (strstr(heading, "UTC") || strstr(heading, "GMT")) {
		const char *p = strpbrk(heading, "+-");

		stamp->offset_s = 0;
		if (!p || !isdigit(p[1]) || zone__parse_offset(p, heading + len, &stamp->offset_s))
			stamp->flags |= STAMP_OFFSET;
	} else if (zone__parse_offset(heading, heading + len, &stamp->offset_s)) {
		stamp->flags |= STAMP_OFFSET;
	} else if (len >= 3 && zone__is_abbr(heading)) {
		scnprintf(stamp->abbr, sizeof(stamp->abbr), "%s", heading);
		stamp->flags |= STAMP_ABBR;
	}
}

bool table_layout__stamp(struct table_layout *layout, const struct text *cell, unsigned int nr,
			 const char *block_time, struct stamp *stamp)
{
	char buf[STAMP_MAX];
	struct text text = layout->time < 0 ? text__of(block_time) :
					      stamp_text(layout, cell, nr, buf);

	if (!text.len ||
	    stamp__parse(&layout->parser, text.s, text.s + text.len, stamp) != text.s + text.len)
		return false;
	if (stamp->kind == STAMP_CIVIL && layout->time >= 0 &&
	    !(stamp->flags & (STAMP_OFFSET | STAMP_ABBR)))
		add_heading_zone(layout, stamp);
	return true;
}

/*
 * Sets up the layout to take its stamps from @time and @date, in the form that
 * the first of them has. Returns whether most rows then have one.
 */
static bool try_columns(struct table_layout *layout, const struct stamp_choice *choice, int time,
			int date, bool *rising)
{
	unsigned int nr = min_t(unsigned int, layout->nr_sample, TIME_ROWS), good = 0;
	struct stamp stamp;
	s64 last_ns = 0;

	layout->time = time;
	layout->date = date;
	*rising = true;
	for (unsigned int i = 0; i < nr && 2 * (i - good) <= nr; i++) {
		char buf[STAMP_MAX];
		struct text text = time < 0 ? text__of(layout->block_time) :
				   stamp_text(layout, layout->sample[i], layout->nr_columns, buf);

		if (!good &&
		    (!text.len || stamp__detect(choice, FORM_LOG, text.s, text.s + text.len,
						&layout->parser, &stamp) != text.s + text.len))
			continue;
		if (!table_layout__stamp(layout, layout->sample[i], layout->nr_columns,
					 layout->block_time, &stamp))
			continue;
		if (!good++)
			layout->first = stamp;
		else if (stamp.ns < last_ns)
			*rising = false;
		last_ns = stamp.ns;
	}
	*rising &= good > 1 && last_ns > layout->first.ns;
	return good && 2 * good >= nr;
}

/* 20261225 and 46381 may as well be readings. */
static bool may_be_date(const struct column *column)
{
	return column->nr_texts > column->nr_numbers || strcasestr(column->heading, "dat") ||
	       strcasestr(column->heading, "day");
}

static bool try_with_date(struct table_layout *layout, const struct stamp_choice *choice, int time)
{
	bool rising;

	/* Most often it is the column before. */
	for (int distance = 1; distance <= 4; distance++) {
		for (int date = time - distance; date <= time + distance; date += 2 * distance) {
			if (date >= 0 && date < (int)layout->nr_columns &&
			    may_be_date(&layout->columns[date]) &&
			    try_columns(layout, choice, time, date, &rising) &&
			    layout->first.date.month)
				return true;
		}
	}
	return false;
}

static s64 heading_unit_ns(const struct column *column)
{
	size_t len = strlen(column->name);

	if (column->unit.quantity == TABLE_TIME)
		return duration__unit_strict(column->unit.name, strlen(column->unit.name));
	return len > 1 ? duration__unit_strict(column->name, len) : 0;
}

/* Leaves the layout set up for column @i, if it has a claim. */
static enum time_claim claim(struct table_layout *layout, const struct stamp_choice *given, int i,
			     bool chosen)
{
	const struct column *column = &layout->columns[i];
	enum time_rank rank = chosen ? TIME_SURELY : heading__time_rank(text__of(column->heading));
	bool numeric = column->nr_numbers > column->nr_texts, rising;
	struct stamp_choice choice = *given;
	bool leads = !i && (!layout->headed || column->unit.quantity == TABLE_TIME);

	if (!choice.unit_ns)
		choice.unit_ns = heading_unit_ns(column);
	if (numeric && !rank && !leads && !given->custom.name &&
	    (layout->tool || (*column->unit.name && !choice.unit_ns)))
		return CLAIM_NONE;
	/* A pattern of the user's must outlive this copy. */
	if (try_columns(layout, given->custom.name ? given : &choice, i, -1, &rising)) {
		if (layout->first.kind == STAMP_ELAPSED ||
		    (layout->parser.form->flags & FORM_NAMED))
			return rank ? CLAIM_MAYBE_NUMBER + rank - 1 : !i ? CLAIM_FIRST_RISING :
									   CLAIM_NONE;
		if (layout->first.kind != STAMP_CIVIL)
			return rank ? CLAIM_EPOCH :
			       rising || leads ? CLAIM_UNNAMED_EPOCH : CLAIM_NONE;
		if (layout->first.date.month || try_with_date(layout, given, i))
			return rank ? CLAIM_DATED_BY_NAME : CLAIM_DATED;
		try_columns(layout, given, i, -1, &rising);
		return CLAIM_TIME_OF_DAY;
	}
	/* 11:19 is a time only after a date. */
	if (!numeric && layout->nr_sample &&
	    (given->name || memchr(layout->sample[0][i].s, ':', layout->sample[0][i].len)) &&
	    try_with_date(layout, given, i))
		return CLAIM_DATED;

	choice.name = "number";
	if (!numeric || given->name || (!rank && !leads) || layout->tool == TOOL_VMSTAT ||
	    !try_columns(layout, &choice, i, -1, &rising))
		return CLAIM_NONE;
	if (rank == TIME_SURELY)
		return CLAIM_NUMBER;
	if (!rising && !(leads && layout->nr_rows == 1) && layout->tool != TOOL_PERF_STAT)
		return CLAIM_NONE;
	return rank ? CLAIM_MAYBE_NUMBER : CLAIM_FIRST_RISING;
}

static enum time_claim find_time(struct table_layout *layout, const struct source_spec *spec,
				 const struct stamp_choice *choice)
{
	enum time_claim best = CLAIM_NONE;
	int time = -1;
	bool rising;

	if (spec->column || layout->tool == TOOL_PERF_STAT) {
		time = layout->tool == TOOL_PERF_STAT ? 0 :
							table_layout__find(layout, spec->column);
		return time < 0 ? CLAIM_NONE : claim(layout, choice, time, true);
	}

	for (unsigned int i = 0; i < layout->nr_columns; i++) {
		enum time_claim reason = claim(layout, choice, i, false);

		if (reason > best) {
			best = reason;
			time = i;
		}
	}
	if (best < CLAIM_BLOCK && try_columns(layout, choice, -1, -1, &rising))
		return CLAIM_BLOCK;
	return best ? claim(layout, choice, time, false) : CLAIM_NONE;
}

/* 46381.47 is a day in 2026 to a spreadsheet, and half a day of seconds to a meter. */
static int settle_serial(struct table_layout *layout, const struct source_spec *spec)
{
	const struct stamp_choice serial = { .name = "serial" };
	const struct column *column = &layout->columns[layout->time];
	s64 value = layout->first.ns / NSEC_PER_SEC;
	bool rising;

	if (!(layout->first.flags & STAMP_NO_UNIT) || spec->format || spec->clock ||
	    layout->tool == TOOL_PERF_STAT || value < SERIAL_MIN || value >= SERIAL_MAX)
		return 0;
	if (strcasestr(column->heading, "dat") &&
	    try_columns(layout, &serial, layout->time, -1, &rising))
		return 0;
	return source__refuse(spec,
			      "the time %" PRId64
			      " in column '%s' is ambiguous. Add format=serial if it is a spreadsheet's date (%s), or unit=s if it is seconds",
			      value, column->name, say_day(value - SERIAL_1970).s);
}

/* What the form does not tell, and the table does: whose clock it is. */
static void refine_form(struct table_layout *layout)
{
	const char *heading = layout->time < 0 ? "" : layout->columns[layout->time].heading;

	layout->form = *layout->parser.form;
	layout->parser.form = &layout->form;
	if (layout->tool == TOOL_PERF_STAT) {
		layout->form.clock = SOURCE_CLOCK_PROCESS;
		layout->form.comm = "perf";
		layout->parser.unit_ns = NSEC_PER_SEC;
		layout->first.flags &= ~STAMP_NO_UNIT;
	} else if (layout->first.kind == STAMP_CIVIL && !layout->first.date.month &&
		   ((!layout->first.ns && !layout->tool) || strcasestr(heading, "elapsed") ||
		    strcasestr(heading, "relative") || strcasestr(heading, "duration"))) {
		layout->form.clock = SOURCE_CLOCK_OWN;
	}
}

static void find_padding(struct table_layout *layout)
{
	struct stamp_padding padding = {};
	struct stamp stamp;

	for (unsigned int i = 0; i < layout->nr_sample; i++) {
		if (table_layout__stamp(layout, layout->sample[i], layout->nr_columns,
					layout->block_time, &stamp))
			stamp_padding__note(&padding, &stamp);
	}
	layout->parser.unpadded = stamp_padding__lacking(&padding);
}

static bool holds_values(const struct column *column)
{
	/* Digital inputs: 00100000 */
	if (column->has_zero_padding && column->nr_bits == column->nr_numbers)
		return false;
	return column->nr_numbers ? column->nr_numbers >= column->nr_texts :
				    column->nr_missing && !column->nr_texts;
}

static void give_roles(struct table_layout *layout, const struct source_spec *spec)
{
	for (int i = 0; i < (int)layout->nr_columns; i++) {
		struct column *column = &layout->columns[i];
		struct text name = text__of(column->name);

		if (i == layout->time)
			column->role = COLUMN_TIME;
		else if (i == layout->date)
			column->role = COLUMN_DATE;
		else if (column->role)
			continue;
		else if (text__among(name, "interval") &&
			 (layout->tool == TOOL_SADF || spec->rows == SOURCE_ROWS_INTERVAL))
			column->role = COLUMN_INTERVAL;
		else if (text__among(name, "unit units") && !column->nr_numbers)
			column->role = COLUMN_UNIT;
		else if (holds_values(column))
			column->role = COLUMN_VALUE;
	}
}

int table_layout__decide(struct table_layout *layout, const struct source_spec *spec,
			 const struct stamp_choice *choice, bool alone)
{
	enum time_claim reason = find_time(layout, spec, choice);
	int err = 0;

	/* Among the lines of a title there may be one that starts with a number. */
	if (!reason || (reason == CLAIM_FIRST_RISING && layout->nr_rows == 1 && !alone)) {
		layout->time = -1;
		layout->date = -1;
		return 0;
	}
	if (reason < CLAIM_BLOCK)
		err = settle_serial(layout, spec);
	refine_form(layout);
	give_roles(layout, spec);
	find_padding(layout);
	layout->usable = true;
	return err;
}
