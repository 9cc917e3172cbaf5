/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TEXT_FIGURE_H
#define __PERF_TEXT_FIGURE_H

/* A number with its unit, for use as an argument: duration__text(ns).s */
struct figure {
	char s[32];
};

#endif /* __PERF_TEXT_FIGURE_H */
