/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_REPORT_PAGE_H
#define __PERF_REPORT_PAGE_H

/* perf report --slowest -o: one HTML page. Functions that return an int return 0 or -ENOMEM. */

#include <stdio.h>

#include "util/span/verdict.h"
#include "util/text/intern.h"

struct perf_session;
struct span_results;

/* In pixels */
#define PAGE_WIDTH	1120
#define PAGE_CELL	6.7
#define PAGE_BOX	18

/**
 * struct page - while it is written
 * @fp:      the HTML
 * @words:   takes text, until page__print_words() escapes it into @fp
 * @results: what it shows
 * @flames:  the nodes of the flame graphs, a tree for each group of peers
 */
struct page {
	FILE				*fp;
	FILE				*words;
	const struct span_results	*results;
	struct intern_table		flames;
	/* Private */
	char				*text;
	size_t				len;
};

int page__write(FILE *fp, struct perf_session *session, const struct span_results *results,
		size_t nr_slowest);

void page__print_words(struct page *page);

/* Labelled with @function, or else with @kind. @words, as they are so far, go in its tooltip. */
void page__print_box(struct page *page, double x, double y, double width, enum span_time kind,
		     const struct span_function *function, bool blamed);

int page__print_threads(struct page *page, const struct span_verdict *v);
int page__print_flames(struct page *page, const struct span_verdict *v);

#endif /* __PERF_REPORT_PAGE_H */
