// SPDX-License-Identifier: GPL-2.0
/* What perf record must get right for hardware that the machine under test may lack. */
#include <errno.h>
#include <linux/compiler.h>

#include "debug.h"
#include "util/evsel.h"
#include "util/marker/event.h"
#include "util/perf_regs.h"
#include "util/record.h"
#include "util/record/hooks.h"
#include "tests/tests.h"

static int test__registers(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct perf_event_attr attr = {
		.type			= PERF_TYPE_SOFTWARE,
		.sample_type		= PERF_SAMPLE_REGS_INTR,
		.sample_regs_intr	= ~0ULL,
	};
	struct evsel *evsel = evsel__new(&attr);

	TEST_ASSERT_VAL("no memory", evsel);
	marker__config(evsel, &(struct record_opts){});
	attr = evsel->core.attr;
	evsel__delete(evsel);
	TEST_ASSERT_VAL("kept a PMU's registers", attr.sample_regs_intr == arch__user_reg_mask());
	return TEST_OK;
}

static int test__aux_clock(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct record_opts opts = { .full_auxtrace = true };
	struct record_hooks hooks = { .opts = &opts };
	int err = record_hooks__use_clock(&hooks, "--sensor");

	if (hooks.has_clock)
		live_clock__close(&hooks.clock);
	TEST_ASSERT_VAL("left the default clock", !opts.use_clockid);
	TEST_ASSERT_VAL("no clock, and no refusal", err == (hooks.has_clock ? 0 : -EOPNOTSUPP));
	return TEST_OK;
}

static struct test_case tests__record_hardware[] = {
	TEST_CASE("Record set-up: markers ask for no XMM registers", registers),
	TEST_CASE("Record set-up: AUX area tracing keeps the default clock", aux_clock),
	{ .name = NULL, }
};

struct test_suite suite__record_hardware = {
	.desc = "Record set-up",
	.test_cases = tests__record_hardware,
};
