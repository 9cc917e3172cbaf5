/* SPDX-License-Identifier: GPL-2.0 */
/* What all parts of the picture share: its measures, colours and text. */
#ifndef __PERF_TIMELINE_SVG_CANVAS_H
#define __PERF_TIMELINE_SVG_CANVAS_H

#include <stdio.h>
#include "util/timeline/svg-rows.h"

/* In pixels. The font is monospace, so that the width of a text is known. */
#define SVG_WIDTH	1200
#define SVG_MARGIN	12
#define SVG_PLOT_X	200
#define SVG_PLOT_WIDTH	976
#define SVG_CHAR_WIDTH	6.7

struct svg_canvas {
	FILE	*fp;
	s64	start_ns;
	s64	end_ns;		/* after @start_ns */
};

/* One for each named function, then one for all others. */
extern const char * const svg_function_colors[SVG_NAMED_FUNCTIONS + 1];

/* From 0 to SVG_PLOT_WIDTH, whatever the time. */
double svg_canvas__offset(const struct svg_canvas *canvas, s64 time_ns);

/* How wide @text would be. */
double svg__text_width(const char *text, size_t len);

/* Prints the first line of @text, shortened to @room. @style is a class, or NULL. */
void svg_canvas__text(const struct svg_canvas *canvas, double x, int y, double room,
		      const char *style, const char *text, size_t len);

/* The heading, the axis at @top and the grid from there down to @bottom. */
void svg_canvas__axis(const struct svg_canvas *canvas, bool on_wall, int top, int bottom);

#endif /* __PERF_TIMELINE_SVG_CANVAS_H */
