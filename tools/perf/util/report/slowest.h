/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_REPORT_SLOWEST_H
#define __PERF_REPORT_SLOWEST_H

/* A verdict in words. Names are escaped for a terminal. */

#include <stdio.h>

#include "util/span/verdict.h"

struct span_results;

/* "waiting for a lock, in update_account (server): 200.1 ms", with no newline */
void span_verdict__fprintf_cause(const struct span_verdict *v, const struct span_cause *cause,
				 const struct span_basis *basis, FILE *fp);

/* Lines of a label that ends in a colon and its text, or of more text after blanks */
void span_verdict__fprintf_summary(const struct span_verdict *v, const struct span_results *results,
				   FILE *fp);

/* Its time and its functions, beside the typical span's */
void span_verdict__fprintf_tables(const struct span_verdict *v, const struct span_results *results,
				  FILE *fp);

#endif /* __PERF_REPORT_SLOWEST_H */
