// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>
#include "util/text/escape.h"
#include "util/logs/table.h"
#include "util/timeline/format.h"
#include "util/timeline/svg-plot.h"

/* In pixels. */
#define SPAN_MIN_WIDTH		4
#define SPAN_TITLED_WIDTH	24
#define BAR_WIDTH		2
#define LABEL_MAX_WIDTH		(64 * SVG_CHAR_WIDTH)
#define LABEL_MIN_WIDTH		(12 * SVG_CHAR_WIDTH)

#define NR_BARS			(SVG_PLOT_WIDTH / BAR_WIDTH)
#define NR_COLORS		(SVG_NAMED_FUNCTIONS + 1)
#define TITLE_MAX_BYTES		80

/* The heights, from the top of the picture, that a counter has within one pixel. */
struct trace_column {
	bool	used;
	float	first, top, bottom, last;
};

struct svg_plot {
	const struct svg_canvas	*canvas;
	const struct svg_row	*row;
	int			samples_y;
	int			instants_y;

	struct svg_levels	levels;
	bool			narrow_spans[SVG_MAX_LEVELS][SVG_PLOT_WIDTH];

	/* How many pixels' worth of each bar the samples of each colour stand for. */
	float			bars[NR_BARS][NR_COLORS];

	/* How much of each column the thread spent in each state. */
	float			states[SVG_PLOT_WIDTH][TIMELINE_NR_STATES];

	bool			ticks[2][SVG_PLOT_WIDTH];	/* ordinary, alarms */
	double			label_free_x[SVG_MAX_LABEL_LINES];

	struct trace_column	trace[SVG_PLOT_WIDTH];
	/* A reading at an instant holds until the next. */
	bool			holding;
	s64			held_ns;
	double			held_value;
};

struct svg_plot *svg_plot__new(const struct svg_canvas *canvas, const struct svg_row *row)
{
	struct svg_plot *plot = zalloc(sizeof(*plot));

	if (!plot)
		return NULL;
	plot->canvas = canvas;
	plot->row = row;
	plot->samples_y = row->y + SVG_ROW_PADDING + row->levels.nr * SVG_LINE_HEIGHT;
	plot->samples_y += row->has_states ? SVG_STATES_HEIGHT : 0;
	plot->instants_y = plot->samples_y + (row->event ? SVG_SAMPLES_HEIGHT : 0);
	return plot;
}

static int column_at(double offset)
{
	return min((int)offset, SVG_PLOT_WIDTH - 1);
}

static int level_y(const struct svg_plot *plot, int level)
{
	return plot->row->y + SVG_ROW_PADDING + level * SVG_LINE_HEIGHT;
}

/* Makes "what (detail)", and returns the length of what. */
static size_t span_label(char *label, size_t size, const struct timeline_entry *entry)
{
	struct timeline_words length;
	size_t len;

	if (entry->kind == TIMELINE_GAP) {
		len = scnprintf(label, size, "%s",
				timeline__duration(&length, timeline_entry__length_ns(entry)));
		scnprintf(label + len, size - len, " (%.*s)", (int)entry->len, entry->text);
		return len;
	}

	len = escape__scnprintf(label, size, entry->text,
				timeline__first_line(entry->text, entry->len, TITLE_MAX_BYTES),
				ESCAPE_LINE);
	scnprintf(label + len, size - len, " (%s%s)",
		  entry->flags & TIMELINE_UNFINISHED ? "no end after " : "",
		  timeline__duration(&length, entry->amount));
	return len;
}

static void print_span(const struct svg_plot *plot, const struct timeline_entry *entry,
		       double x, int y, double width)
{
	char label[TITLE_MAX_BYTES * ESCAPE_MAX_GROWTH + 2 * TIMELINE_WORDS_SIZE];
	FILE *fp = plot->canvas->fp;
	size_t short_len, len;

	fprintf(fp, "<rect class=\"%s\" x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\"",
		entry->kind == TIMELINE_GAP ? "gap" : "span", x, y, width, SVG_LINE_HEIGHT - 2);
	if (width < SPAN_TITLED_WIDTH) {
		fputs("/>\n", fp);
		return;
	}

	short_len = span_label(label, sizeof(label), entry);
	len = strlen(label);
	fputs("><title>", fp);
	escape__fprintf(fp, label, len, ESCAPE_XML);
	fputs("</title></rect>\n", fp);
	svg_canvas__text(plot->canvas, x + 3, y + 10, width - 5, NULL, label,
			 svg__text_width(label, len) <= width - 5 ? len : short_len);
}

bool svg_plot__span(struct svg_plot *plot, const struct timeline_entry *entry)
{
	double left = svg_canvas__offset(plot->canvas, entry->time_ns);
	double right = svg_canvas__offset(plot->canvas, entry->end_ns);
	int level = svg_levels__place(&plot->levels, entry);

	if (level < 0)
		return false;

	if (right - left >= SPAN_MIN_WIDTH) {
		print_span(plot, entry, SVG_PLOT_X + left, level_y(plot, level), right - left);
		return true;
	}
	for (int i = column_at(left); i <= column_at(right); i++)
		plot->narrow_spans[level][i] = true;
	return true;
}

void svg_plot__sample(struct svg_plot *plot, const struct timeline_entry *entry,
		      unsigned int color)
{
	double left = svg_canvas__offset(plot->canvas, entry->time_ns);
	double right = svg_canvas__offset(plot->canvas, entry->end_ns);

	for (int i = column_at(left) / BAR_WIDTH; i <= column_at(right) / BAR_WIDTH; i++)
		plot->bars[i][color] += fmin(right, (i + 1) * BAR_WIDTH) -
					fmax(left, i * BAR_WIDTH);
}

void svg_plot__state(struct svg_plot *plot, const struct timeline_entry *entry)
{
	double left = svg_canvas__offset(plot->canvas, entry->time_ns);
	double right = svg_canvas__offset(plot->canvas, entry->end_ns);

	for (int i = column_at(left); i <= column_at(right); i++)
		plot->states[i][entry->amount] += fmin(right, i + 1) - fmax(left, i);
}

/* The axis tells the time, so a label starts after the stamp, if anything is there. */
static size_t message_at(const struct timeline_entry *entry)
{
	size_t at = entry->stamp_end;

	if (!at || entry->text[0] == '{')
		return 0;
	while (at < entry->len && entry->text[at] && strchr("]:, \t", entry->text[at]))
		at++;
	return at < entry->len ? at : 0;
}

static const char *instant_label(const struct timeline_entry *entry, struct timeline_words *words,
				 size_t *len)
{
	const char *text;

	if (entry->kind == TIMELINE_LOG || entry->kind == TIMELINE_MARKER) {
		size_t at = message_at(entry);

		*len = entry->len - at;
		return entry->text + at;
	}
	text = entry->kind == TIMELINE_EVENT ? entry->event : timeline__notice(words, entry);
	*len = strlen(text);
	return text;
}

/*
 * Each gets a tick, and a label beside that if one of the lines is free there.
 * Alarms have the first line to themselves, or they would drown in a busy log.
 */
void svg_plot__instant(struct svg_plot *plot, const struct timeline_entry *entry)
{
	double x = svg_canvas__offset(plot->canvas, entry->time_ns);
	bool alarm = svg__is_alarm(entry);
	unsigned int line = !alarm && plot->row->has_alarms;

	plot->ticks[alarm][column_at(x)] = true;

	for (; line < svg_row__label_lines(plot->row); line++) {
		double right_room = SVG_PLOT_WIDTH - x, left_room = x - plot->label_free_x[line];
		int y = plot->instants_y + line * SVG_LINE_HEIGHT;
		struct timeline_words words;
		const char *label;
		double width, left;
		size_t len;

		if (left_room < 0)
			continue;

		label = instant_label(entry, &words, &len);
		width = fmin(svg__text_width(label, len), LABEL_MAX_WIDTH);
		if (width > fmax(left_room, right_room)) {
			width = fmax(left_room, right_room);
			if (width < LABEL_MIN_WIDTH)
				continue;
		}
		left = width <= right_room ? x + 4 : x - 3 - width;

		fprintf(plot->canvas->fp, "<path class=\"flag\" d=\"M%d.5 %dv12\"/>\n",
			SVG_PLOT_X + column_at(x), y + 5);
		svg_canvas__text(plot->canvas, SVG_PLOT_X + left, y + SVG_LINE_HEIGHT, width,
				 alarm ? "alarm" : NULL, label, len);
		plot->label_free_x[line] = fmax(x, left + width) + SVG_CHAR_WIDTH;
		return;
	}
}

static void trace_value(struct svg_plot *plot, s64 start_ns, s64 end_ns, double value)
{
	const struct svg_row *row = plot->row;
	/* Halved, so that no difference of finite values overflows. */
	double range = row->max / 2 - row->min / 2;
	double share = range > 0 ? (value / 2 - row->min / 2) / range : 0.5;
	float y = row->y + SVG_ROW_PADDING + 1 + (1 - share) * (SVG_COUNTER_HEIGHT - 2);
	int last = column_at(svg_canvas__offset(plot->canvas, end_ns));

	for (int i = column_at(svg_canvas__offset(plot->canvas, start_ns)); i <= last; i++) {
		struct trace_column *column = &plot->trace[i];

		if (!column->used)
			*column = (struct trace_column) { true, y, y, y, y };
		column->top = fminf(column->top, y);
		column->bottom = fmaxf(column->bottom, y);
		column->last = y;
	}
}

void svg_plot__value(struct svg_plot *plot, const struct timeline_entry *entry,
		     const struct table_value *value)
{
	bool interval = value->series->interval;

	if (plot->holding)
		trace_value(plot, plot->held_ns, entry->time_ns, plot->held_value);
	if (value->available)
		trace_value(plot, interval ? entry->start_ns : entry->time_ns, entry->time_ns,
			    value->value);

	plot->holding = value->available && !interval;
	plot->held_ns = entry->time_ns;
	plot->held_value = value->value;
}

/* Fills each stretch of marked columns. */
static void print_columns(FILE *fp, const bool *marked, const char *style, int y, int height)
{
	if (!memchr(marked, true, SVG_PLOT_WIDTH))
		return;

	fprintf(fp, "<path class=\"%s\" d=\"", style);
	for (int i = 0; i < SVG_PLOT_WIDTH; i++) {
		int start = i;

		while (i < SVG_PLOT_WIDTH && marked[i])
			i++;
		if (i > start)
			fprintf(fp, "M%d %dh%dv%dh%dz", SVG_PLOT_X + start, y, i - start, height,
				start - i);
	}
	fputs("\"/>\n", fp);
}

/* A column has the colour of the state that has most of it. */
static void print_states(const struct svg_plot *plot)
{
	bool marked[TIMELINE_NR_STATES][SVG_PLOT_WIDTH] = {};

	for (int i = 0; i < SVG_PLOT_WIDTH; i++) {
		const float *shares = plot->states[i];
		int most = 0;

		for (int state = 1; state < TIMELINE_NR_STATES; state++)
			most = shares[state] > shares[most] ? state : most;
		marked[most][i] = shares[most] > 0;
	}
	for (int state = 0; state < TIMELINE_NR_STATES; state++)
		print_columns(plot->canvas->fp, marked[state], timeline_state_names[state],
			      plot->samples_y - SVG_STATES_HEIGHT, SVG_STATES_HEIGHT - 2);
}

/*
 * The height in whole pixels of the colours before @color. A full bar is a
 * thread that ran all the time, and a single sample is still seen.
 */
static int bar_height(const float *bar, unsigned int color)
{
	float below = 0, total = 0;

	for (unsigned int i = 0; i < NR_COLORS; i++) {
		below += i < color ? bar[i] : 0;
		total += bar[i];
	}
	if (total <= 0)
		return 0;
	return lroundf(below / total *
		       fmaxf(fminf(total / BAR_WIDTH, 1) * (SVG_SAMPLES_HEIGHT - 2), 2));
}

static void print_bars(const struct svg_plot *plot, unsigned int color)
{
	FILE *fp = plot->canvas->fp;
	bool any = false;

	for (int i = 0, next; i < NR_BARS; i = next) {
		int low = bar_height(plot->bars[i], color);
		int high = bar_height(plot->bars[i], color + 1);

		for (next = i + 1; next < NR_BARS; next++) {
			if (bar_height(plot->bars[next], color) != low ||
			    bar_height(plot->bars[next], color + 1) != high)
				break;
		}
		if (low == high)
			continue;
		if (!any)
			fprintf(fp, "<path fill=\"%s\" d=\"", svg_function_colors[color]);
		any = true;
		fprintf(fp, "M%d %dh%dv%dh%dz", SVG_PLOT_X + i * BAR_WIDTH,
			plot->samples_y + SVG_SAMPLES_HEIGHT - 1 - high, (next - i) * BAR_WIDTH,
			high - low, (i - next) * BAR_WIDTH);
	}
	if (any)
		fputs("\"/>\n", fp);
}

static void print_trace(const struct svg_plot *plot)
{
	FILE *fp = plot->canvas->fp;

	fputs("<path class=\"trace\" d=\"", fp);
	for (int i = 0; i < SVG_PLOT_WIDTH; i++) {
		const struct trace_column *column = &plot->trace[i];
		bool joined = i && column[-1].used;
		int x = SVG_PLOT_X + i;

		if (!column->used)
			continue;
		if (!joined)
			fprintf(fp, "M%d %.1f", x, column->first);
		if (column->top != column->bottom)
			fprintf(fp, "H%dV%.1fV%.1fV%.1f", x, column->top, column->bottom,
				column->last);
		else if (joined && column[-1].last != column->last)
			fprintf(fp, "H%dV%.1f", x, column->last);
		if (i + 1 == SVG_PLOT_WIDTH || !column[1].used)
			fprintf(fp, "H%d", x + 1);
	}
	fputs("\"/>\n", fp);
}

void svg_plot__finish(struct svg_plot *plot)
{
	const struct svg_row *row = plot->row;
	FILE *fp = plot->canvas->fp;

	for (unsigned int level = 0; level < row->levels.nr; level++)
		print_columns(fp, plot->narrow_spans[level],
			      row->type == SVG_ROW_GAPS ? "alarm" : "spans", level_y(plot, level),
			      SVG_LINE_HEIGHT - 2);
	if (row->has_states)
		print_states(plot);
	for (unsigned int color = 0; row->event && color < NR_COLORS; color++)
		print_bars(plot, color);
	print_columns(fp, plot->ticks[false], "ticks", plot->instants_y, 5);
	print_columns(fp, plot->ticks[true], "alarm", plot->instants_y, 5);
	if (row->series)
		print_trace(plot);
}
