/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_REPORT_WAIT_PRINT_H
#define __PERF_REPORT_WAIT_PRINT_H

/* The story of a wait in words. Names are escaped for a terminal, and no newline follows. */

#include <stdio.h>

#include "util/span/waits.h"

/* "worker 4313 of process 4312" */
void fprintf_thread(FILE *fp, const struct history_thread *thread);

/* "postgres 4312, in span 'batch close', running sort_tuples (postgres) for 1.900 s" */
void wait_story__fprintf_link(const struct wait_story *story, size_t index, FILE *fp);

/* "gzip 77 for 41.00 ms, make 70 for 2.000 ms" */
void wait_story__fprintf_holders(const struct wait_story *story, FILE *fp);

/* What to record so that the story goes further, as a sentence; or NULL */
const char *wait_story__remedy(const struct wait_story *story, const struct history *h);

#endif /* __PERF_REPORT_WAIT_PRINT_H */
