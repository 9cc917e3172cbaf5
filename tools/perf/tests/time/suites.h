/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TESTS_TIME_SUITES_H
#define __PERF_TESTS_TIME_SUITES_H

#include "tests/tests.h"

/* The suites of this directory, ending in NULL */
extern struct test_suite *time_tests[];

#endif /* __PERF_TESTS_TIME_SUITES_H */
