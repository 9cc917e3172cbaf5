// SPDX-License-Identifier: GPL-2.0
/*
 * The report as a picture: gaps over time and, on the same logarithmic axis of
 * length, their histogram.
 */
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>
#include <linux/compiler.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include "util/latency/print.h"
#include "util/latency/words.h"
#include "util/text/escape.h"
#include "util/text/svg.h"

#define WIDTH		1040
#define MARGIN		24
#define LINE		19
#define PLOT_LEFT	96
#define PLOT_RIGHT	790
#define PLOT_TOP	132
#define PLOT_BOTTOM	472
#define BARS_LEFT	814
#define BARS_RIGHT	(WIDTH - MARGIN)
#define BAR_LABEL	56
#define NOTES_TOP	(PLOT_BOTTOM + 72)
/* Characters of the body text that fit between the margins. */
#define LINE_CHARS	140

#define INK		"#1f2328"
#define MUTED		"#59636e"
#define GRID		"#e3e6ea"
#define RED		"#c62828"

/* Told apart by shape too, for readers who cannot tell the colours. */
static const struct {
	const char *label, *colour, *path;
} marks[LATENCY_NR_CAUSES] = {
	[LATENCY_CAUSE_NMI]	= { "NMI",	"#e69f00", "m0-4.5l4.5 8h-9z" },
	[LATENCY_CAUSE_SMI]	= { "SMI",	"#cc3399", "m0-5l5 5-5 5-5-5z" },
	[LATENCY_CAUSE_STEAL]	= { "steal",	"#009e73", "m-3.5-3.5h7v7h-7z" },
	[LATENCY_CAUSE_UNKNOWN]	= { "unknown",	"#0072b2", "m-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0z" },
	[LATENCY_CAUSE_KERNEL]	= { "kernel",	"#8250df", "m-4-1h3v-3h2v3h3v2h-3v3h-2v-3h-3z" },
};

struct picture {
	FILE				*out;
	const struct latency_result	*result;
	struct latency_totals		all;
	/* The axis of length runs from the edge of one bin to the edge of another. */
	unsigned int			low_bin;
	unsigned int			high_bin;
	double				span_ns;
};

static double y_of(const struct picture *pic, u64 ns)
{
	double low = log(latency_bin__edge_ns(pic->low_bin));
	double high = log(latency_bin__edge_ns(pic->high_bin));

	return PLOT_BOTTOM - (PLOT_BOTTOM - PLOT_TOP) * (log(ns ?: 1) - low) / (high - low);
}

static double x_of(const struct picture *pic, double offset_ns)
{
	return PLOT_LEFT + (PLOT_RIGHT - PLOT_LEFT) * fmin(offset_ns / pic->span_ns, 1);
}

static __printf(5, 6) void text(const struct picture *pic, double x, double y, const char *attrs,
				const char *fmt, ...)
{
	char buf[1024];
	va_list args;
	int len;

	va_start(args, fmt);
	len = vscnprintf(buf, sizeof(buf), fmt, args);
	va_end(args);
	svg__text(pic->out, x, y, attrs, LINE_CHARS, buf, len);
}

static void rule(const struct picture *pic, double x1, double y1, double x2, double y2,
		 const char *attrs)
{
	fprintf(pic->out, "<line x1=\"%.1f\" y1=\"%.1f\" x2=\"%.1f\" y2=\"%.1f\" %s/>\n",
		x1, y1, x2, y2, attrs);
}

static void ring(const struct picture *pic, double x, double y)
{
	fprintf(pic->out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"6.5\" fill=\"none\" stroke=\"" INK
		"\" stroke-opacity=\"0.7\"/>\n", x, y);
}

static void draw_facts(const struct picture *pic, double y, int first, int end)
{
	char buf[1024] = "";
	size_t len = 0;

	for (int i = first; i < end; i++) {
		const char *fact = pic->result->platform.facts[i];

		if (*fact)
			len += scnprintf(buf + len, sizeof(buf) - len, "%s%s: %s",
					 len ? " · " : "", latency_platform__label(i), fact);
	}
	text(pic, MARGIN, y, "fill=\"" MUTED "\"", "%s", buf);
}

static void draw_heading(const struct picture *pic)
{
	static const char * const styles[] = {
		[LATENCY_PASS]		= "font-size=\"19\" font-weight=\"bold\" fill=\"#1a7f37\"",
		[LATENCY_FAIL]		= "font-size=\"19\" font-weight=\"bold\" fill=\"" RED "\"",
		[LATENCY_INCONCLUSIVE]	= "font-size=\"19\" font-weight=\"bold\" fill=\"#9a6700\"",
	};

	text(pic, MARGIN, 34, styles[latency_result__verdict(pic->result)], "%s",
	     latency_words__verdict(pic->result).s);
	for (int row = 0; row < 3; row++)
		draw_facts(pic, 57 + row * 17, row * 3,
			   min(row * 3 + 3, LATENCY_NR_IDENTITY_FACTS));
}

static void draw_legend(const struct picture *pic)
{
	double x = PLOT_LEFT + 6, y = PLOT_TOP - 14;

	for (int cause = 0; cause < LATENCY_NR_CAUSES; cause++) {
		char label[64];
		int len;

		if (!pic->all.causes[cause])
			continue;
		len = scnprintf(label, sizeof(label), "%s (%" PRIu64 ")", marks[cause].label,
				pic->all.causes[cause]);
		fprintf(pic->out, "<path d=\"M%.1f %.1f%s\" fill=\"%s\"/>\n", x, y,
			marks[cause].path, marks[cause].colour);
		text(pic, x + 10, y + 4, "", "%s", label);
		x += 30 + 7 * len;
	}
	if (pic->result->nr_stalls) {
		ring(pic, x, y);
		text(pic, x + 12, y + 4, "", "machine-wide stall (%u)", pic->result->nr_stalls);
	}
}

static void draw_length_axis(const struct picture *pic)
{
	bool crowded = pic->high_bin - pic->low_bin > 18;

	for (unsigned int bin = pic->low_bin; bin <= pic->high_bin; bin++) {
		u64 ns = latency_bin__edge_ns(bin);
		double y = y_of(pic, ns);

		if (crowded && bin % 3)
			continue;
		rule(pic, PLOT_LEFT, y, PLOT_RIGHT, y, "stroke=\"" GRID "\"");
		rule(pic, BARS_LEFT, y, BARS_RIGHT, y, "stroke=\"" GRID "\"");
		text(pic, PLOT_LEFT - 8, y + 4, "text-anchor=\"end\"", "%s",
		     duration__text(ns).s);
	}
	text(pic, -(PLOT_TOP + PLOT_BOTTOM) / 2, MARGIN + 8,
	     "transform=\"rotate(-90)\" text-anchor=\"middle\"", "Length of the gap (log scale)");
}

static void draw_time_axis(const struct picture *pic)
{
	double step_ns = svg__tick_step_ns(pic->span_ns, 10, /*clock_like=*/true);

	for (double ns = 0; ns <= pic->span_ns; ns += step_ns) {
		double x = x_of(pic, ns);

		rule(pic, x, PLOT_BOTTOM, x, PLOT_BOTTOM + 5, "stroke=\"" MUTED "\"");
		text(pic, x, PLOT_BOTTOM + 20, "text-anchor=\"middle\"", "%s",
		     ns ? duration__text(ns).s : "0");
	}
	rule(pic, PLOT_LEFT, PLOT_BOTTOM, PLOT_RIGHT, PLOT_BOTTOM, "stroke=\"" MUTED "\"");
	if (pic->all.sum_ns)
		text(pic, (PLOT_LEFT + PLOT_RIGHT) / 2, PLOT_BOTTOM + 42, "text-anchor=\"middle\"",
		     "Time since %s", latency_words__utc(pic->result->start_wall_ns).s);
}

/* The labels go between the dashes and the edge, on a patch that hides the gaps there. */
static void draw_limit(const struct picture *pic, const char *name, u64 ns, double label_dy,
		       const char *colour)
{
	double y = y_of(pic, ns);
	char attrs[128], label[64];
	int len;

	scnprintf(attrs, sizeof(attrs), "stroke=\"%s\" stroke-dasharray=\"6 4\"", colour);
	rule(pic, PLOT_LEFT, y, PLOT_RIGHT, y, attrs);

	len = scnprintf(label, sizeof(label), "%s %s", name, duration__text(ns).s);
	fprintf(pic->out,
		"<rect x=\"%d\" y=\"%.1f\" width=\"%d\" height=\"15\" fill=\"white\" fill-opacity=\"0.7\"/>\n",
		PLOT_RIGHT - 7 * len, y + label_dy - 11.5, 7 * len);
	scnprintf(attrs, sizeof(attrs), "fill=\"%s\" text-anchor=\"end\"", colour);
	text(pic, PLOT_RIGHT - 2, y + label_dy, attrs, "%s", label);
}

static void draw_limits(const struct picture *pic)
{
	const struct latency_settings *s = &pic->result->settings;

	if (s->threshold_ns == s->hardlimit_ns) {
		draw_limit(pic, "threshold and hard limit", s->hardlimit_ns, 14, RED);
		return;
	}
	draw_limit(pic, "threshold", s->threshold_ns, 14, MUTED);
	draw_limit(pic, "hard limit", s->hardlimit_ns, -6, RED);
}

static void draw_gap(const struct picture *pic, const struct latency_gap *gap)
{
	const struct latency_result *result = pic->result;
	double x = x_of(pic, gap->mono_ns - result->start_mono_ns), y = y_of(pic, gap->duration_ns);
	struct latency_words cause = latency_words__cause(gap);

	if (gap->stall >= 0 && result->stalls[gap->stall].longest == gap)
		ring(pic, x, y);
	fprintf(pic->out, "<path d=\"M%.1f %.1f%s\"><title>%s, CPU %u, %" PRIu64 " ns, ", x, y,
		marks[gap->cause].path, latency_words__utc(gap->wall_ns).s, gap->cpu,
		gap->duration_ns);
	escape__fprintf(pic->out, cause.s, strlen(cause.s), ESCAPE_XML);
	fputs("</title></path>\n", pic->out);
}

/* Those with a known cause are drawn last, so that noise does not bury them. */
static void draw_gaps(const struct picture *pic)
{
	const struct latency_result *result = pic->result;

	for (int cause = LATENCY_NR_CAUSES - 1; cause >= 0; cause--) {
		fprintf(pic->out, "<g class=\"%s\" fill=\"%s\" fill-opacity=\"%.1f\">\n",
			latency_cause__name(cause), marks[cause].colour,
			pic->all.causes[cause] > 500 ? 0.4 : 0.9);
		for (unsigned int i = 0; i < result->nr_gaps; i++) {
			if ((int)result->gaps[i].cause == cause)
				draw_gap(pic, &result->gaps[i]);
		}
		fputs("</g>\n", pic->out);
	}
	if (!result->nr_gaps)
		text(pic, (PLOT_LEFT + PLOT_RIGHT) / 2, PLOT_TOP + 40,
		     "text-anchor=\"middle\" font-size=\"15\"", "%s",
		     pic->all.sum_ns ? "No gap over the threshold" : "Nothing was measured");
}

static void draw_histogram(const struct picture *pic)
{
	const struct latency_totals *all = &pic->all;

	for (unsigned int bin = all->first_bin; bin < all->end_bin; bin++) {
		double top = y_of(pic, latency_bin__edge_ns(bin + 1));
		double bottom = y_of(pic, latency_bin__edge_ns(bin));
		double width = (BARS_RIGHT - BARS_LEFT - BAR_LABEL) * log1p(all->bins[bin]) /
			       log1p(all->fullest_bin);

		if (!all->bins[bin])
			continue;
		fprintf(pic->out,
			"<rect class=\"bin\" x=\"%d\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"#8c959f\"/>\n",
			BARS_LEFT, top + 1, width, bottom - top - 2);
		text(pic, BARS_LEFT + width + 5, (top + bottom) / 2 + 4, "font-size=\"11\"",
		     "%" PRIu64, all->bins[bin]);
	}
	rule(pic, BARS_LEFT, PLOT_TOP, BARS_LEFT, PLOT_BOTTOM, "stroke=\"" MUTED "\"");
	text(pic, BARS_LEFT, PLOT_TOP - 10, "", "Number of gaps (log scale)");
}

#define MAX_NOTES	(4 + LATENCY_MAX_PERIODS + LATENCY_NR_OBSTACLES)

static unsigned int collect_notes(const struct picture *pic, struct latency_words *notes)
{
	const struct latency_result *result = pic->result;
	const struct latency_totals *all = &pic->all;
	unsigned int nr = 0;

	scnprintf(notes[nr++].s, sizeof(notes->s), "Method: %s%s%s",
		  latency_words__method(&result->settings).s, all->floor_ns ? "; floor " : "",
		  all->floor_ns ? duration__text(all->floor_ns).s : "");
	if (all->sum_ns)
		scnprintf(notes[nr++].s, sizeof(notes->s),
			  "CPUs measured: %u, each on average for %.1f%% of %s, with a resolution of %s",
			  all->nr_measured, 100.0 * all->sum_ns / all->nr_measured / pic->span_ns,
			  duration__text(result->elapsed_ns).s,
			  duration__text(all->resolution_ns).s);
	if (result->nr_gaps < all->gaps)
		scnprintf(notes[nr++].s, sizeof(notes->s),
			  "Of %" PRIu64 " gaps, the histogram has %" PRIu64 " and the plot %u",
			  all->gaps, all->binned, result->nr_gaps);
	for (unsigned int i = 0; i < result->nr_periods; i++)
		scnprintf(notes[nr++].s, sizeof(notes->s), "Periodic: %s",
			  latency_words__period(result, i).s);
	for (int i = LATENCY_OBSTACLE_NONE + 1; i < LATENCY_NR_OBSTACLES; i++) {
		notes[nr] = latency_words__obstacle(result, i);
		nr += !!*notes[nr].s;
	}
	return nr;
}

static void choose_axes(struct picture *pic)
{
	const struct latency_settings *s = &pic->result->settings;
	unsigned int top = latency_bin__of(max(s->hardlimit_ns, pic->all.max_ns));

	/* A spare bin below leaves room for the threshold's label. */
	pic->low_bin = latency_bin__of(s->threshold_ns);
	pic->low_bin -= pic->low_bin > 0;
	pic->high_bin = max(top + 1, pic->low_bin + 4);
	pic->span_ns = max_t(u64, pic->result->elapsed_ns, NSEC_PER_MSEC);
}

void latency_svg__print(FILE *out, const struct latency_result *result)
{
	struct picture pic = {
		.out	= out,
		.result	= result,
		.all	= latency_result__totals(result),
	};
	struct latency_words notes[MAX_NOTES];
	unsigned int nr_notes;

	choose_axes(&pic);
	nr_notes = collect_notes(&pic, notes);
	svg__begin(out, WIDTH, NOTES_TOP + nr_notes * LINE, "perf latency",
		   "font-family=\"sans-serif\" font-size=\"12\" fill=\"" INK "\"");
	draw_heading(&pic);
	draw_legend(&pic);
	draw_length_axis(&pic);
	draw_time_axis(&pic);
	draw_gaps(&pic);
	draw_limits(&pic);
	draw_histogram(&pic);
	for (unsigned int i = 0; i < nr_notes; i++)
		text(&pic, MARGIN, NOTES_TOP + i * LINE, "", "%s", notes[i].s);
	svg__end(out);
}
