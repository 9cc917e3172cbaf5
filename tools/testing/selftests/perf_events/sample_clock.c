// SPDX-License-Identifier: GPL-2.0
/*
 * PERF_SAMPLE_CLOCK_RAW
 */
#define _GNU_SOURCE

#include "event_helpers.h"

static const clockid_t clocks[] = {
	CLOCK_MONOTONIC_RAW, CLOCK_MONOTONIC, CLOCK_REALTIME, CLOCK_BOOTTIME, CLOCK_TAI,
};

static __u64 clock_bits(__u64 selector)
{
	return PERF_SAMPLE_CLOCK_RAW | selector << PERF_SAMPLE_CLOCK_SHIFT;
}

/* The events share one perf_sample_data, but not one clock. */
TEST(each_listener_gets_its_own_clock)
{
	struct event ev[ARRAY_SIZE(clocks)];

	for (int i = 0; i < ARRAY_SIZE(clocks); i++) {
		struct perf_event_attr attr = software_attr(PERF_COUNT_SW_PAGE_FAULTS,
							    clock_bits(i));

		ASSERT_EQ(0, event_open(&ev[i], &attr, 0, -1));
	}

	for (int i = 0; i < 100 * ARRAY_SIZE(clocks); i++) {
		int n = i % ARRAY_SIZE(clocks);
		__s64 before, after, last = 0, *sample;

		before = now(clocks[n]);
		fault();
		while ((sample = next_sample(&ev[n])))
			last = *sample;
		after = now(clocks[n]);
		ASSERT_LE(before, last);
		ASSERT_LE(last, after);
	}
}

TEST(comes_last_behind_the_largest_stack_dump)
{
	struct perf_event_attr attr = software_attr(PERF_COUNT_SW_PAGE_FAULTS,
						    PERF_SAMPLE_STACK_USER | clock_bits(0));
	__s64 before = now(CLOCK_MONOTONIC_RAW), *sample;
	struct event ev;

	attr.sample_stack_user = 65528;
	ASSERT_EQ(0, event_open(&ev, &attr, 0, -1));
	fault();
	sample = next_sample(&ev);
	ASSERT_NE(NULL, sample);

	/* size, the dump, its dynamic size */
	ASSERT_GT(sample[0], 60000);
	sample += 1 + sample[0] / 8 + 1;
	EXPECT_LE(before, *sample);
	EXPECT_LE(*sample, now(CLOCK_MONOTONIC_RAW));
}

TEST(from_an_interrupt)
{
	struct perf_event_attr attr = software_attr(PERF_COUNT_SW_CPU_CLOCK,
						    PERF_SAMPLE_TIME | clock_bits(1));
	struct event ev;
	__s64 *sample;

	attr.sample_period = MS;
	attr.use_clockid = 1;
	attr.clockid = CLOCK_MONOTONIC;
	ASSERT_EQ(0, event_open(&ev, &attr, 0, -1));
	do {
		sample = next_sample(&ev);
	} while (!sample);

	EXPECT_LE(sample[0], sample[1]);
	EXPECT_LE(sample[1], now(CLOCK_MONOTONIC));
}

TEST(unknown_bits_are_refused)
{
	const __u64 bad[] = {
		clock_bits(5), clock_bits(6), clock_bits(7), PERF_SAMPLE_CLOCK_REALTIME,
		clock_bits(0) | 1ULL << 55, clock_bits(0) | 1ULL << 60,
	};

	for (int i = 0; i < ARRAY_SIZE(bad); i++) {
		struct perf_event_attr attr = software_attr(PERF_COUNT_SW_DUMMY, bad[i]);

		EXPECT_EQ(EINVAL, ERRNO(open_attr(&attr, 0, -1)));
	}
}

TEST_HARNESS_MAIN
