// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <time.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include "util/text/escape.h"
#include "util/text/svg.h"
#include "util/timeline/format.h"
#include "util/timeline/svg-canvas.h"

#define MAX_TICKS	9

const char * const svg_function_colors[] = {
	"#2b6cb0", "#e8801a", "#2f9e62", "#c53a4b", "#8458b3", "#1aa6b7", "#c9a800", "#d96bb1",
	"#a6adb5",
};

double svg_canvas__offset(const struct svg_canvas *canvas, s64 time_ns)
{
	time_ns = min(max(time_ns, canvas->start_ns), canvas->end_ns);
	return (double)((u64)time_ns - canvas->start_ns) * SVG_PLOT_WIDTH /
	       ((u64)canvas->end_ns - canvas->start_ns);
}

double svg__text_width(const char *text, size_t len)
{
	return min(svg__text_cells(text, len) * SVG_CHAR_WIDTH, (double)SVG_WIDTH);
}

void svg_canvas__text(const struct svg_canvas *canvas, double x, int y, double room,
		      const char *style, const char *text, size_t len)
{
	char attrs[32] = "";

	if (style)
		scnprintf(attrs, sizeof(attrs), "class=\"%s\"", style);
	if (room > 0)
		svg__text(canvas->fp, x, y, attrs, (room + 0.01) / SVG_CHAR_WIDTH, text, len);
}

static int fraction_digits(u64 step_ns)
{
	int digits = 9;

	for (; digits && step_ns % 10 == 0; step_ns /= 10)
		digits--;
	return digits;
}

/* Cuts a nine-digit time down to what tells ticks apart. */
static const char *tick_label(struct timeline_clock *clock, s64 time_ns, u64 step_ns, size_t *len)
{
	const char *text = timeline_clock__text(clock, time_ns, len);
	const char *space = strchr(text, ' ');
	int digits = fraction_digits(step_ns);

	*len -= digits ? 9 - digits : 10;
	if (!space)
		return text;
	if (step_ns >= 3 * 3600 * (u64)NSEC_PER_SEC) {
		*len -= strlen(":00");
		return text;
	}
	*len -= space + 1 - text;
	return space + 1;
}

static void print_heading(const struct svg_canvas *canvas, struct timeline_clock *clock,
			  const char *zone)
{
	struct timeline_words length;

	fprintf(canvas->fp, "<text x=\"%d\" y=\"22\" class=\"head\">%s", SVG_MARGIN,
		timeline_clock__text(clock, canvas->start_ns, NULL));
	fprintf(canvas->fp, " to %s ", timeline_clock__text(clock, canvas->end_ns, NULL));
	escape__fprintf(canvas->fp, zone, strlen(zone), ESCAPE_XML);
	fprintf(canvas->fp, " (%s)</text>\n",
		timeline__duration(&length, (u64)canvas->end_ns - canvas->start_ns));
}

void svg_canvas__axis(const struct svg_canvas *canvas, bool on_wall, int top, int bottom)
{
	u64 length_ns = (u64)canvas->end_ns - canvas->start_ns;
	s64 step_ns = svg__tick_step_ns(length_ns, MAX_TICKS, on_wall), past_ns;
	time_t second = canvas->start_ns / (s64)NSEC_PER_SEC;
	struct tm tm = { .tm_zone = "s, not wall time" };
	struct timeline_clock clock;
	double free_x = 0;

	timeline_clock__init(&clock, on_wall, false);
	if (on_wall)
		localtime_r(&second, &tm);
	print_heading(canvas, &clock, tm.tm_zone);

	/* Ticks are round in local time. */
	past_ns = (canvas->start_ns % step_ns + (s64)tm.tm_gmtoff * (s64)NSEC_PER_SEC) % step_ns;
	for (u64 at_ns = past_ns > 0 ? step_ns - past_ns : -past_ns; at_ns <= length_ns;) {
		s64 time_ns = canvas->start_ns + at_ns;
		double x = SVG_PLOT_X + svg_canvas__offset(canvas, time_ns), width, left;
		size_t len;
		const char *label = tick_label(&clock, time_ns, step_ns, &len);

		fprintf(canvas->fp, "<path class=\"grid\" d=\"M%.1f %dV%d\"/>\n",
			x, top - 4, bottom);
		width = svg__text_width(label, len);
		left = x - width / 2;
		if (left >= free_x && left + width <= SVG_WIDTH) {
			svg_canvas__text(canvas, left, top - 8, width, "dim", label, len);
			free_x = left + width + SVG_CHAR_WIDTH;
		}
		if (__builtin_add_overflow(at_ns, (u64)step_ns, &at_ns))
			break;
	}
}
