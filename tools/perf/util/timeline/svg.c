// SPDX-License-Identifier: GPL-2.0
/*
 * --format svg: one picture with no scripts, fonts or links. The scale and the
 * rows are known only after the last entry, so the entries are put aside and
 * drawn in a second pass.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>
#include "util/debug.h"
#include "util/logs/table.h"
#include "util/text/svg.h"
#include "util/timeline/format.h"
#include "util/timeline/printer.h"
#include "util/timeline/spool.h"
#include "util/timeline/svg-plot.h"

/* In pixels. */
#define ROWS_Y		54
#define NAME_X		(SVG_MARGIN + 8)
#define NAME_ROOM	(SVG_PLOT_X - NAME_X - 6)
#define LEGEND_COLUMNS	3
#define LEGEND_WIDTH	(SVG_PLOT_WIDTH / LEGEND_COLUMNS)

/* More of a text than this is never drawn. */
#define TEXT_MAX_BYTES	160

static const char style_sheet[] =
	"text{font:11px 'DejaVu Sans Mono',Menlo,Consolas,monospace;fill:#1f2933}\n"
	".head{font-size:13px;font-weight:bold}.source{font-weight:bold}.dim{fill:#66717e}\n"
	".band{fill:#eef1f5}.grid{stroke:#dde2e8}.flag{stroke:#8793a1}.ticks{fill:#3e4c59}\n"
	".span{fill:#d3e3f6;stroke:#6f98c8;stroke-width:.6}.spans{fill:#9dbbe0}\n"
	".gap{fill:#f9c9c9;stroke:#c62828;stroke-width:.6}.alarm{fill:#c62828}\n"
	".running{fill:#2e9e5b}.runnable{fill:#f0a020}.blocked{fill:#5a6b8c}\n"
	".unknown{fill:#e3e3e3}\n"
	".trace{fill:none;stroke:#0b7261;stroke-width:1.3;stroke-linejoin:round}\n";

struct svg_printer {
	struct timeline_printer		printer;
	const struct timeline_view	*view;
	struct svg_canvas		canvas;
	struct svg_rows			rows;
	struct timeline_spool		spool;
	u64				nr_hidden_spans;
};

static int svg__print(struct timeline_printer *printer, const struct timeline_entry *entry)
{
	struct svg_printer *svg = container_of(printer, struct svg_printer, printer);
	struct svg_canvas *canvas = &svg->canvas;
	struct timeline_entry copy = *entry;

	if (entry->kind == TIMELINE_END)
		return 0;
	if (entry->kind == TIMELINE_LOG)
		copy.end_ns = copy.time_ns;
	copy.len = timeline__first_line(copy.text, copy.len, TEXT_MAX_BYTES);

	canvas->start_ns = min(canvas->start_ns, timeline_view__clip(svg->view, copy.start_ns));
	canvas->end_ns = max(canvas->end_ns, timeline_view__clip(svg->view, copy.end_ns));
	return svg_rows__add(&svg->rows, &copy) ?: timeline_spool__add(&svg->spool, &copy);
}

static void put_string(const struct svg_printer *svg, double x, int y, double room,
		       const char *style, const char *str)
{
	svg_canvas__text(&svg->canvas, x, y, room, style, str, strlen(str));
}

static void name_counter(const struct svg_printer *svg, const struct svg_row *row, int y)
{
	const char *unit = row->series->unit;
	char text[TEXT_MAX_BYTES];

	put_string(svg, NAME_X, y, NAME_ROOM, NULL, row->series->label);
	if (row->min > row->max)
		scnprintf(text, sizeof(text), "not available");
	else if (row->min == row->max)
		scnprintf(text, sizeof(text), "%.6g %s", row->min, unit);
	else
		scnprintf(text, sizeof(text), "%.6g to %.6g %s", row->min, row->max, unit);
	put_string(svg, NAME_X, y + SVG_LINE_HEIGHT, NAME_ROOM, "dim", text);
}

static void name_row(const struct svg_printer *svg, const struct svg_row *row)
{
	const struct timeline_thread *thread = row->thread;
	int y = row->y + SVG_ROW_PADDING + 11;
	char text[TEXT_MAX_BYTES];

	if (row->series) {
		name_counter(svg, row, y);
		return;
	}

	if (thread)
		scnprintf(text, sizeof(text), "%s %d",
			  thread->comm ?: thread->tid >= 0 ? "tid" : "pid",
			  thread->tid >= 0 ? thread->tid : thread->pid);
	else if (row->type == SVG_ROW_GAPS)
		scnprintf(text, sizeof(text), "CPU %d latency gaps", row->cpu);
	else if (row->type == SVG_ROW_NOTICES)
		scnprintf(text, sizeof(text), "clock steps, losses");
	else
		scnprintf(text, sizeof(text), "%" PRIu64 " entr%s", row->nr_instants,
			  row->nr_instants == 1 ? "y" : "ies");
	put_string(svg, NAME_X, y, NAME_ROOM, NULL, text);
}

static int start_row(struct svg_printer *svg, struct svg_row *row)
{
	FILE *fp = svg->canvas.fp;

	if (row->first_of_source) {
		fprintf(fp, "<rect class=\"band\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\"/>\n",
			SVG_MARGIN - 4, row->y - SVG_HEADING_HEIGHT + 2,
			SVG_WIDTH - 2 * (SVG_MARGIN - 4), SVG_HEADING_HEIGHT - 2);
		put_string(svg, SVG_MARGIN, row->y - 6, SVG_PLOT_WIDTH, "source",
			   row->source->name);
	} else {
		fprintf(fp, "<path class=\"grid\" d=\"M%d %d.5H%d\"/>\n", NAME_X, row->y,
			SVG_PLOT_X + SVG_PLOT_WIDTH);
	}
	name_row(svg, row);

	row->priv = svg_plot__new(&svg->canvas, row);
	return row->priv ? 0 : -ENOMEM;
}

static unsigned int function_color(const struct svg_rows *rows,
				   const struct timeline_function *function)
{
	unsigned int i = 0;

	while (i < SVG_NAMED_FUNCTIONS && rows->named[i] != function)
		i++;
	return i;
}

static void draw_values(struct svg_printer *svg, const struct timeline_entry *entry)
{
	for (unsigned int i = 0; i < entry->nr_values; i++) {
		const struct svg_row *row = svg_rows__find(&svg->rows, entry,
							   entry->values[i].series);

		if (row->shown)
			svg_plot__value(row->priv, entry, &entry->values[i]);
	}
}

static void draw_entry(struct svg_printer *svg, const struct timeline_entry *entry)
{
	const struct svg_row *row;

	if (entry->kind == TIMELINE_VALUES) {
		draw_values(svg, entry);
		return;
	}

	row = svg_rows__find(&svg->rows, entry, NULL);
	if (!row->shown)
		return;

	if (entry->kind == TIMELINE_BEGIN || entry->kind == TIMELINE_GAP)
		svg->nr_hidden_spans += !svg_plot__span(row->priv, entry);
	else if (entry->kind == TIMELINE_STATE)
		svg_plot__state(row->priv, entry);
	else if (entry->kind != TIMELINE_SAMPLE)
		svg_plot__instant(row->priv, entry);
	else if (entry->event == row->event)
		svg_plot__sample(row->priv, entry,
				 function_color(&svg->rows, entry->stack->function));
}

static int draw_rows(struct svg_printer *svg)
{
	struct svg_row **list = (struct svg_row **)svg->rows.rows.items;
	size_t nr_shown = svg->rows.rows.nr - svg->rows.nr_hidden;
	struct timeline_stream *stream = &svg->spool.stream;
	int ret = timeline_spool__rewind(&svg->spool);

	for (size_t i = 0; !ret && i < nr_shown; i++)
		ret = start_row(svg, list[i]);
	if (ret)
		return ret;

	while ((ret = stream->next(stream)) > 0)
		draw_entry(svg, &stream->entry);

	for (size_t i = 0; i < nr_shown; i++)
		svg_plot__finish(list[i]->priv);
	return ret;
}

static unsigned int legend_size(const struct svg_rows *rows)
{
	return min_t(size_t, rows->functions.nr, SVG_NAMED_FUNCTIONS + 1);
}

static void draw_legend(const struct svg_printer *svg, int top)
{
	const struct svg_rows *rows = &svg->rows;
	char text[TEXT_MAX_BYTES];

	scnprintf(text, sizeof(text), "%" PRIu64 " samples", rows->nr_samples);
	if (rows->nr_samples)
		put_string(svg, SVG_MARGIN, top + 10, NAME_ROOM, "source", text);

	for (unsigned int i = 0; i < legend_size(rows); i++) {
		int x = SVG_PLOT_X + i % LEGEND_COLUMNS * LEGEND_WIDTH;
		int y = top + i / LEGEND_COLUMNS * SVG_LINE_HEIGHT;

		fprintf(svg->canvas.fp,
			"<rect x=\"%d\" y=\"%d\" width=\"11\" height=\"11\" fill=\"%s\"/>\n",
			x, y, svg_function_colors[i]);
		scnprintf(text, sizeof(text), "%.1f%% %s", 100 * rows->shares[i],
			  i < SVG_NAMED_FUNCTIONS ? rows->named[i]->name : "all other functions");
		put_string(svg, x + 16, y + 10, LEGEND_WIDTH - 24, NULL, text);
	}
}

static void draw_state_legend(const struct svg_printer *svg, int y)
{
	const int width = LEGEND_WIDTH / 2;

	put_string(svg, SVG_MARGIN, y + 10, NAME_ROOM, "source", "thread states");
	for (int state = 0, x = SVG_PLOT_X; state < TIMELINE_NR_STATES; state++, x += width) {
		fprintf(svg->canvas.fp,
			"<rect class=\"%s\" x=\"%d\" y=\"%d\" width=\"11\" height=\"7\"/>\n",
			timeline_state_names[state], x, y + 3);
		put_string(svg, x + 16, y + 10, width - 24, NULL, timeline_state_names[state]);
	}
}

static void draw_footnote(const struct svg_printer *svg, int y)
{
	char text[TEXT_MAX_BYTES];

	if (!svg->spool.nr)
		put_string(svg, SVG_MARGIN, y, SVG_PLOT_WIDTH, "dim", "Nothing to show.");
	if (!svg->rows.nr_hidden && !svg->nr_hidden_spans)
		return;

	scnprintf(text, sizeof(text),
		  "No room in the picture for %zu of the %zu rows, and for %" PRIu64
		  " spans more than %d deep. Choose with --tid, --span or --time.",
		  svg->rows.nr_hidden, svg->rows.rows.nr, svg->nr_hidden_spans, SVG_MAX_LEVELS);
	put_string(svg, SVG_MARGIN, y, SVG_WIDTH - 2 * SVG_MARGIN, "alarm", text);
	pr_warning("%s\n", text);
}

static int svg__finish(struct timeline_printer *printer)
{
	struct svg_printer *svg = container_of(printer, struct svg_printer, printer);
	struct svg_canvas *canvas = &svg->canvas;
	int bottom, legend_y, footnote_y, height, err;

	svg_rows__lay_out(&svg->rows, ROWS_Y);
	bottom = ROWS_Y + svg->rows.height;
	legend_y = bottom + SVG_MARGIN + svg->rows.has_states * (SVG_LINE_HEIGHT + 4);
	footnote_y = legend_y +
		     (DIV_ROUND_UP(legend_size(&svg->rows), LEGEND_COLUMNS) + 1) * SVG_LINE_HEIGHT;
	height = footnote_y + 6;

	svg__begin(canvas->fp, SVG_WIDTH, height, "perf timeline", "");
	fprintf(canvas->fp, "<style>\n%s</style>\n", style_sheet);

	if (svg->spool.nr) {
		/* A single instant still needs a scale. */
		if (canvas->start_ns == canvas->end_ns && canvas->end_ns < INT64_MAX)
			canvas->end_ns++;
		else if (canvas->start_ns == canvas->end_ns)
			canvas->start_ns--;
		svg_canvas__axis(canvas, svg->view->on_wall, ROWS_Y, bottom);
	}
	err = draw_rows(svg);
	if (svg->rows.has_states)
		draw_state_legend(svg, bottom + SVG_MARGIN);
	draw_legend(svg, legend_y);
	draw_footnote(svg, footnote_y);
	svg__end(canvas->fp);
	return err;
}

static void svg__delete(struct timeline_printer *printer)
{
	struct svg_printer *svg = container_of(printer, struct svg_printer, printer);

	for (size_t i = 0; i < svg->rows.rows.nr; i++) {
		struct svg_row *row = svg->rows.rows.items[i];

		free(row->priv);
	}
	svg_rows__exit(&svg->rows);
	timeline_spool__exit(&svg->spool);
	free(svg);
}

struct timeline_printer *timeline_svg__new(const struct timeline_view *view)
{
	struct svg_printer *svg = zalloc(sizeof(*svg));

	if (!svg || timeline_spool__init(&svg->spool)) {
		free(svg);
		return NULL;
	}
	svg->printer = (struct timeline_printer) { svg__print, svg__finish, svg__delete };
	svg->view = view;
	svg->canvas = (struct svg_canvas) { view->fp, INT64_MAX, INT64_MIN };
	svg_rows__init(&svg->rows);
	return &svg->printer;
}
