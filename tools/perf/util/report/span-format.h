/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_REPORT_SPAN_FORMAT_H
#define __PERF_REPORT_SPAN_FORMAT_H

#include <stdbool.h>
#include <stdio.h>
#include <linux/types.h>

#include "util/text/figure.h"

struct span_function;

/* Four digits, as in "48.21 ms" and "-1.500 mJ". NAN is "n/a". */
struct figure figure__ns(double ns);
struct figure figure__joules(double joules);

/* A sample weight, which is a time or else a count. */
struct figure figure__weight(double weight, bool is_ns);

/* Escaped, since programs and logs choose these texts. */
void fprintf_name(FILE *fp, const char *name);
void fprintf_csv_name(FILE *fp, const char *name, const char *sep);

/* "name (file)" */
void fprintf_function(FILE *fp, const struct span_function *function);

/* Each after @sep, and empty unless it is @known */
void print_csv_number(u64 value, bool known, const char *sep);
void print_csv_name(const char *name, const char *sep);
/* running_ns, preempted_ns and blocked_ns, from times by enum span_time */
void print_csv_states(const u64 *ns, bool known, const char *sep);

#endif /* __PERF_REPORT_SPAN_FORMAT_H */
