/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TESTS_TIME_SUITES_H
#define __PERF_TESTS_TIME_SUITES_H

#include "tests/tests.h"

DECLARE_SUITE(clock_anchor);
DECLARE_SUITE(clock_map);
DECLARE_SUITE(duration);
DECLARE_SUITE(escape);
DECLARE_SUITE(latency);
DECLARE_SUITE(marker_grammar);
DECLARE_SUITE(record_hardware);
DECLARE_SUITE(sensor);
DECLARE_SUITE(source_log);
DECLARE_SUITE(source_sorter);
DECLARE_SUITE(source_table);
DECLARE_SUITE(span_log_match);
DECLARE_SUITE(span_matcher);
DECLARE_SUITE(span_stats);
DECLARE_SUITE(span_waits);
DECLARE_SUITE(timeline);
DECLARE_SUITE(wall_format);
DECLARE_SUITE(wall_range);

/* Part of generic_tests[] */
#define TIME_SUITES \
	&suite__clock_anchor, \
	&suite__clock_map, \
	&suite__duration, \
	&suite__escape, \
	&suite__latency, \
	&suite__marker_grammar, \
	&suite__record_hardware, \
	&suite__sensor, \
	&suite__source_log, \
	&suite__source_sorter, \
	&suite__source_table, \
	&suite__span_log_match, \
	&suite__span_matcher, \
	&suite__span_stats, \
	&suite__span_waits, \
	&suite__timeline, \
	&suite__wall_format, \
	&suite__wall_range

#endif /* __PERF_TESTS_TIME_SUITES_H */
