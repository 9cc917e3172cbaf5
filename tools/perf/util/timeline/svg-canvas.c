// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <time.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include "util/text/escape.h"
#include "util/timeline/format.h"
#include "util/timeline/svg-canvas.h"

#define MAX_TICKS	9
#define MAX_TEXT_BYTES	512
#define SECS_PER_DAY	86400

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

/* Walks through safe text until @room is used up, and returns the bytes that fit. */
static size_t fit(const char *safe, double room, double *width)
{
	size_t i;

	*width = 0;
	for (i = 0; safe[i]; i++) {
		unsigned char c = safe[i];
		/* From U+3000 on, most characters take two cells. */
		double cell = (c & 0xc0) == 0x80 ? 0 : SVG_CHAR_WIDTH * (c >= 0xe3 ? 2 : 1);

		if (*width + cell > room)
			break;
		*width += cell;
	}
	return i;
}

static void make_safe(char safe[MAX_TEXT_BYTES], const char *text, size_t len)
{
	escape__scnprintf(safe, MAX_TEXT_BYTES, text,
			  timeline__first_line(text, len, MAX_TEXT_BYTES), ESCAPE_LINE);
}

double svg__text_width(const char *text, size_t len)
{
	char safe[MAX_TEXT_BYTES];
	double width;

	make_safe(safe, text, len);
	fit(safe, SVG_WIDTH, &width);
	return width;
}

void svg_canvas__text(const struct svg_canvas *canvas, double x, int y, double room,
		      const char *style, const char *text, size_t len)
{
	char safe[MAX_TEXT_BYTES];
	double width;
	bool cut;

	make_safe(safe, text, len);
	len = fit(safe, room + 0.01, &width);
	cut = safe[len];
	if (cut)
		len = fit(safe, room - SVG_CHAR_WIDTH, &width);
	if (len < (cut ? 2 : 1))
		return;

	fprintf(canvas->fp, "<text x=\"%.1f\" y=\"%d\"", x, y);
	if (style)
		fprintf(canvas->fp, " class=\"%s\"", style);
	fputc('>', canvas->fp);
	escape__fprintf(canvas->fp, safe, len, ESCAPE_XML);
	fprintf(canvas->fp, "%s</text>\n", cut ? "&#8230;" : "");
}

/* The least round step that gives no more than MAX_TICKS. */
static u64 tick_step_ns(u64 length_ns, bool on_wall)
{
	static const unsigned int clock_steps[] = {
		10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200,
	};
	static const unsigned int leads[] = { 1, 2, 5 };
	u64 least_ns = length_ns / MAX_TICKS + 1, unit_ns = 1;

	if (on_wall && least_ns > 5 * (u64)NSEC_PER_SEC) {
		for (size_t i = 0; i < ARRAY_SIZE(clock_steps); i++) {
			if ((u64)clock_steps[i] * NSEC_PER_SEC >= least_ns)
				return (u64)clock_steps[i] * NSEC_PER_SEC;
		}
		unit_ns = (u64)SECS_PER_DAY * NSEC_PER_SEC;
	}
	for (;; unit_ns *= 10) {
		for (size_t i = 0; i < ARRAY_SIZE(leads); i++) {
			if (leads[i] * unit_ns >= least_ns)
				return leads[i] * unit_ns;
		}
	}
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
	s64 step_ns = tick_step_ns(length_ns, on_wall), past_ns;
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
