// SPDX-License-Identifier: GPL-2.0
/*
 * PERF_EVENT_IOC_HWLAT
 */
#define _GNU_SOURCE

#include <linux/capability.h>

#include "event_helpers.h"

FIXTURE(hwlat) {
	int fd;
};

FIXTURE_SETUP(hwlat)
{
	struct perf_event_attr attr = software_attr(PERF_COUNT_SW_DUMMY, 0);

	if (getuid())
		SKIP(return, "needs root");
	ASSERT_EQ(0, pin(sched_getcpu()));
	self->fd = open_attr(&attr, 0, -1);
	ASSERT_LE(0, self->fd);
}

FIXTURE_TEARDOWN(hwlat)
{
	close(self->fd);
}

static int measure(int fd, struct perf_hwlat *window)
{
	return ERRNO(ioctl(fd, PERF_EVENT_IOC_HWLAT, window));
}

#define REQUEST(...)	(&(struct perf_hwlat) { __VA_ARGS__ })

TEST_F(hwlat, a_default_window_and_its_rest)
{
	__s64 before = now(CLOCK_MONOTONIC), real = now(CLOCK_REALTIME);
	struct perf_hwlat w = { };

	ASSERT_EQ(0, measure(self->fd, &w));
	EXPECT_EQ(sched_getcpu(), w.cpu);
	EXPECT_EQ(PERF_HWLAT_DEFAULT_WIDTH_NS, w.width_ns);
	EXPECT_LE(before, w.mono_ns);
	EXPECT_LE(real, w.real_ns);
	EXPECT_LE(w.width_ns * 99 / 100, w.sum_ns);
	EXPECT_LE(w.sum_ns, w.width_ns + w.max_ns + MS);
	EXPECT_LE(w.min_ns * w.loops, w.sum_ns);
	EXPECT_LE(w.sum_ns / w.loops, w.max_ns);
	EXPECT_LE(2 * w.width_ns * 99 / 100, now(CLOCK_MONOTONIC) - before);
}

TEST_F(hwlat, counts_stay_exact_when_the_list_is_full)
{
	struct perf_hwlat_gap gaps[5] = { };
	struct perf_hwlat w = {
		.width_ns = 100 * MS, .threshold_ns = 1, .gaps = (uintptr_t)gaps, .max_gaps = 4,
	};
	__u64 longest = 0;

	ASSERT_EQ(0, measure(self->fd, &w));
	EXPECT_EQ(4, w.nr_listed);
	EXPECT_LT(4, w.nr_gaps);
	EXPECT_LE(w.gap_sum_ns, w.sum_ns);
	EXPECT_EQ(0, gaps[4].duration_ns);
	for (int i = 0; i < 4; i++) {
		EXPECT_LE(gaps[i].mono_ns, now(CLOCK_MONOTONIC));
		EXPECT_EQ(w.real_ns - w.mono_ns, gaps[i].real_ns - gaps[i].mono_ns);
		if (gaps[i].duration_ns > longest)
			longest = gaps[i].duration_ns;
	}
	EXPECT_EQ(w.max_ns, longest);
}

TEST_F(hwlat, the_largest_threshold_finds_nothing)
{
	struct perf_hwlat w = { .threshold_ns = ~0ULL };

	ASSERT_EQ(0, measure(self->fd, &w));
	EXPECT_EQ(0, w.nr_gaps);
}

TEST_F(hwlat, tracepoints_agree_with_the_result)
{
	struct perf_hwlat_gap gaps[8];
	struct perf_hwlat w = { .threshold_ns = 1, .gaps = (uintptr_t)gaps, .max_gaps = 8 };
	struct event gap, result;
	void *sample;

	ASSERT_EQ(0, tracepoint_open(&gap, "hwlat/hwlat_gap"));
	ASSERT_EQ(0, tracepoint_open(&result, "hwlat/hwlat_result"));
	ASSERT_EQ(0, measure(self->fd, &w));

	ASSERT_LT(0, w.nr_listed);
	for (int i = 0; i < w.nr_listed; i++) {
		sample = next_sample(&gap);
		ASSERT_NE(NULL, sample);
		EXPECT_EQ(gaps[i].duration_ns, tracepoint_field(sample, 2));
	}
	sample = next_sample(&result);
	ASSERT_NE(NULL, sample);
	EXPECT_EQ(w.loops, tracepoint_field(sample, 0));
	EXPECT_EQ(w.max_ns, tracepoint_field(sample, 1));
	EXPECT_EQ(w.min_ns, tracepoint_field(sample, 2));
	EXPECT_EQ(w.sum_ns, tracepoint_field(sample, 3));
}

static int by_start(const void *a, const void *b)
{
	const struct perf_hwlat *x = a, *y = b;

	return (x->mono_ns > y->mono_ns) - (x->mono_ns < y->mono_ns);
}

TEST_F(hwlat, the_cpu_rests_however_many_call)
{
	enum { CALLERS = 4, EACH = 6 };
	struct perf_hwlat *w = mmap(NULL, CALLERS * EACH * sizeof(*w), PROT_READ | PROT_WRITE,
				    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int status;

	for (int i = 0; i < CALLERS * EACH; i++)
		w[i] = *REQUEST(.width_ns = i % 2 ? 30 * MS : MS / 10, .duty_pct = 90);
	for (int caller = 0; caller < CALLERS; caller++) {
		if (fork())
			continue;
		for (int i = 0; i < EACH; i++)
			if (measure(self->fd, &w[caller * EACH + i]))
				_exit(1);
		_exit(0);
	}
	while (wait(&status) > 0)
		ASSERT_EQ(0, status);

	qsort(w, CALLERS * EACH, sizeof(*w), by_start);
	for (int i = 1; i < CALLERS * EACH; i++) {
		__s64 rest = w[i].mono_ns - w[i - 1].mono_ns - w[i - 1].sum_ns;

		EXPECT_LE(MS * 99 / 100, rest);
		EXPECT_LE((__s64)w[i - 1].width_ns / 9 * 99 / 100, rest);
	}
}

TEST_F(hwlat, bad_requests)
{
	struct perf_event_attr attr = software_attr(PERF_COUNT_SW_PAGE_FAULTS, 0);

	EXPECT_EQ(EINVAL, measure(self->fd, REQUEST(.flags = 1)));
	EXPECT_EQ(EINVAL, measure(self->fd, REQUEST(.__reserved[2] = 1)));
	EXPECT_EQ(EINVAL, measure(self->fd, REQUEST(.width_ns = PERF_HWLAT_MAX_WIDTH_NS + 1)));
	EXPECT_EQ(EINVAL, measure(self->fd, REQUEST(.duty_pct = PERF_HWLAT_MAX_DUTY_PCT + 1)));
	EXPECT_EQ(EINVAL, measure(open_attr(&attr, 0, -1), REQUEST()));
	EXPECT_EQ(EFAULT, measure(self->fd, BAD_POINTER));
	EXPECT_EQ(EFAULT, measure(self->fd, REQUEST(.threshold_ns = 1, .gaps = 8, .max_gaps = 1)));
}

TEST_F(hwlat, a_bound_event_measures_only_its_cpu)
{
	struct perf_event_attr attr = software_attr(PERF_COUNT_SW_DUMMY, 0);

	if (pin(0) || pin(1))
		SKIP(return, "needs CPUs 0 and 1");
	EXPECT_EQ(EXDEV, measure(open_attr(&attr, 0, 0), REQUEST()));
	EXPECT_EQ(0, measure(open_attr(&attr, 0, 1), REQUEST()));
}

static int keep_capabilities(__u64 mask)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[2];

	if (syscall(__NR_capget, &header, data))
		return -1;
	data[0].effective = mask;
	data[1].effective = mask >> 32;
	return syscall(__NR_capset, &header, data);
}

TEST_F(hwlat, privilege_is_checked_on_each_call)
{
	const __u64 perfmon = 1ULL << CAP_PERFMON, nice = 1ULL << CAP_SYS_NICE;

	ASSERT_EQ(0, keep_capabilities(perfmon | nice));
	EXPECT_EQ(0, measure(self->fd, REQUEST()));
	ASSERT_EQ(0, keep_capabilities(perfmon));
	EXPECT_EQ(EPERM, measure(self->fd, REQUEST()));
	ASSERT_EQ(0, keep_capabilities(nice));
	EXPECT_EQ(EPERM, measure(self->fd, REQUEST()));
}

TEST_HARNESS_MAIN
