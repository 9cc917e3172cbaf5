/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_REPORT_SPAN_DIFF_H
#define __PERF_REPORT_SPAN_DIFF_H

#include <stdbool.h>

/* perf diff --spans compares no histograms, so it has its own options. */
bool span_diff__wanted(int argc, const char **argv);
int span_diff__main(int argc, const char **argv);

#endif /* __PERF_REPORT_SPAN_DIFF_H */
