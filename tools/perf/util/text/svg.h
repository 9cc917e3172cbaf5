/* SPDX-License-Identifier: GPL-2.0 */
/* What every picture needs: its frame, safe text and round ticks. */
#ifndef __PERF_TEXT_SVG_H
#define __PERF_TEXT_SVG_H

#include <stdbool.h>
#include <stdio.h>
#include <linux/types.h>

/* Starts a white picture. @attrs are more attributes of the root, or "". */
void svg__begin(FILE *fp, int width, int height, const char *title, const char *attrs);
void svg__end(FILE *fp);

/* How many cells of a monospace font the first line of @text takes */
unsigned int svg__text_cells(const char *text, size_t len);

/*
 * Prints the first line of @text, which may be any bytes, shortened to @cells.
 * Nothing is printed if too little would be left to read.
 */
void svg__text(FILE *fp, double x, double y, const char *attrs, unsigned int cells,
	       const char *text, size_t len);

/*
 * The least round step that divides @length_ns into fewer than @max_ticks.
 * With @clock_like, it is round in minutes, hours and days.
 */
u64 svg__tick_step_ns(u64 length_ns, unsigned int max_ticks, bool clock_like);

#endif /* __PERF_TEXT_SVG_H */
