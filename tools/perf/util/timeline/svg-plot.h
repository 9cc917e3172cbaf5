/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Draws one row. What is wide enough to be seen alone is printed at once. The
 * rest is summed up by pixel, so the size of a row does not depend on its input.
 */
#ifndef __PERF_TIMELINE_SVG_PLOT_H
#define __PERF_TIMELINE_SVG_PLOT_H

#include "util/timeline/svg-canvas.h"

struct svg_plot;

struct svg_plot *svg_plot__new(const struct svg_canvas *canvas, const struct svg_row *row);

/* Returns false if there was no level left for it. */
bool svg_plot__span(struct svg_plot *plot, const struct timeline_entry *entry);
void svg_plot__sample(struct svg_plot *plot, const struct timeline_entry *entry,
		      unsigned int color);
void svg_plot__state(struct svg_plot *plot, const struct timeline_entry *entry);
void svg_plot__instant(struct svg_plot *plot, const struct timeline_entry *entry);
void svg_plot__value(struct svg_plot *plot, const struct timeline_entry *entry,
		     const struct table_value *value);

/* Prints what was summed up. Afterwards, free() the plot. */
void svg_plot__finish(struct svg_plot *plot);

#endif /* __PERF_TIMELINE_SVG_PLOT_H */
