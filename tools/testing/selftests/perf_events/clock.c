// SPDX-License-Identifier: GPL-2.0
/*
 * /dev/perf-clock, events as clocks, and the timekeeping tracepoints.
 *
 * The cases that set the clock run only with PERF_TEST_SET_CLOCK=1.
 */
#define _GNU_SOURCE

#include <linux/perf_clock.h>
#include <poll.h>
#include <sys/timex.h>

#include "event_helpers.h"

#define NOT_ALLOWED	"needs root and PERF_TEST_SET_CLOCK=1"

static bool may_set_clock(void)
{
	return !getuid() && getenv("PERF_TEST_SET_CLOCK");
}

static int step_clock(int seconds)
{
	struct timex tx = { .modes = ADJ_SETOFFSET, .time.tv_sec = seconds };

	return ERRNO(adjtimex(&tx));
}

FIXTURE(dev) {
	int fd;
	struct perf_clock_step first;
};

FIXTURE_SETUP(dev)
{
	self->fd = open("/dev/perf-clock", O_RDONLY | O_NONBLOCK);
	ASSERT_LE(0, self->fd);
	ASSERT_EQ(sizeof(self->first), read(self->fd, &self->first, sizeof(self->first)));
}

FIXTURE_TEARDOWN(dev)
{
	close(self->fd);
}

static void check_samples_between(struct __test_metadata *_metadata, struct event *ev, int fd)
{
	for (int i = 0; i < 1000; i++) {
		__s64 before = now(FD_TO_CLOCKID(fd)), last = 0, *sample;

		fault();
		while ((sample = next_sample(ev)))
			last = *sample;
		ASSERT_LT(0, before);
		ASSERT_LE(before, last);
		ASSERT_LE(last, now(FD_TO_CLOCKID(fd)));
	}
}

TEST_F(dev, is_the_default_clock)
{
	struct perf_event_attr attr = software_attr(PERF_COUNT_SW_PAGE_FAULTS, PERF_SAMPLE_TIME);
	struct event ev;

	/* The default clock need not agree between CPUs. */
	ASSERT_EQ(0, pin(sched_getcpu()));
	ASSERT_EQ(0, event_open(&ev, &attr, 0, -1));
	check_samples_between(_metadata, &ev, self->fd);
	check_samples_between(_metadata, &ev, ev.fd);
}

TEST(an_event_is_its_own_clock)
{
	struct perf_event_attr attr = software_attr(PERF_COUNT_SW_PAGE_FAULTS, PERF_SAMPLE_TIME);
	__s64 before = now(CLOCK_REALTIME);
	struct event ev;

	attr.use_clockid = 1;
	attr.clockid = CLOCK_REALTIME;
	ASSERT_EQ(0, event_open(&ev, &attr, 0, -1));
	EXPECT_LE(before, now(FD_TO_CLOCKID(ev.fd)));
	check_samples_between(_metadata, &ev, ev.fd);
}

TEST_F(dev, can_only_be_read)
{
	struct perf_event_attr attr = software_attr(PERF_COUNT_SW_DUMMY, 0);
	const int fds[] = { self->fd, open_attr(&attr, 0, -1) };
	struct timex tx = { .modes = ADJ_FREQUENCY };
	struct timespec ts;

	for (int i = 0; i < ARRAY_SIZE(fds); i++) {
		clockid_t clock = FD_TO_CLOCKID(fds[i]);

		ASSERT_EQ(0, clock_getres(clock, &ts));
		EXPECT_EQ(1, ts.tv_sec * SEC + ts.tv_nsec);
		EXPECT_EQ(EINVAL, ERRNO(clock_settime(clock, &ts)));
		EXPECT_EQ(EINVAL, ERRNO(clock_adjtime(clock, &tx)));
		EXPECT_EQ(EFAULT, ERRNO(syscall(__NR_clock_gettime, clock, BAD_POINTER)));
	}
}

TEST(other_files_are_no_clocks)
{
	int fd = open("/dev/null", O_RDONLY);

	EXPECT_EQ(-EINVAL, now(FD_TO_CLOCKID(fd)));
	close(fd);
	EXPECT_EQ(-EINVAL, now(FD_TO_CLOCKID(fd)));
}

static void check_offsets(struct __test_metadata *_metadata, const struct perf_clock_step *step)
{
	const __s64 offsets[] = { step->real_offset_ns, step->boot_offset_ns, step->tai_offset_ns };
	const clockid_t clocks[] = { CLOCK_REALTIME, CLOCK_BOOTTIME, CLOCK_TAI };

	for (int i = 0; i < ARRAY_SIZE(clocks); i++) {
		__s64 before = now(clocks[i]);
		__s64 derived = now(CLOCK_MONOTONIC) + offsets[i];

		EXPECT_LE(before, derived);
		EXPECT_LE(derived, now(clocks[i]));
	}
}

TEST_F(dev, anyone_starts_with_the_offsets_in_force)
{
	struct perf_clock_step step[2];
	struct pollfd pfd = { .events = POLLIN };

	ASSERT_EQ(0, drop_privileges());
	pfd.fd = open("/dev/perf-clock", O_RDONLY | O_NONBLOCK);
	EXPECT_EQ(1, poll(&pfd, 1, 0));
	ASSERT_EQ(sizeof(*step), read(pfd.fd, step, sizeof(step)));
	check_offsets(_metadata, step);
	EXPECT_EQ(0, poll(&pfd, 1, 0));
	EXPECT_EQ(EAGAIN, ERRNO(read(pfd.fd, step, sizeof(step))));
}

TEST(a_refused_read_loses_nothing)
{
	int fd = open("/dev/perf-clock", O_RDONLY | O_NONBLOCK);
	struct perf_clock_step step;

	EXPECT_EQ(EINVAL, ERRNO(read(fd, &step, sizeof(step) - 1)));
	EXPECT_EQ(EFAULT, ERRNO(syscall(__NR_read, fd, BAD_POINTER, sizeof(step))));
	EXPECT_EQ(sizeof(step), read(fd, &step, sizeof(step)));
}

TEST_F(dev, a_step_wakes_a_reader)
{
	struct perf_clock_step step;
	__s64 before = now(CLOCK_MONOTONIC);

	if (!may_set_clock())
		SKIP(return, NOT_ALLOWED);
	ASSERT_EQ(0, fcntl(self->fd, F_SETFL, 0));
	if (!fork()) {
		usleep(100000);
		_exit(step_clock(3600));
	}
	ASSERT_EQ(sizeof(step), read(self->fd, &step, sizeof(step)));
	EXPECT_EQ(self->first.seq + 1, step.seq);
	EXPECT_EQ(3600 * SEC, step.real_step_ns);
	EXPECT_LE(before, step.mono_ns);
	EXPECT_LE(step.mono_ns, now(CLOCK_MONOTONIC));
	check_offsets(_metadata, &step);
	EXPECT_EQ(0, step_clock(-3600));
}

TEST_F(dev, an_overrun_shows_in_seq)
{
	static struct perf_clock_step steps[1000];

	if (!may_set_clock())
		SKIP(return, NOT_ALLOWED);
	for (int i = 0; i < 1000; i++)
		ASSERT_EQ(0, step_clock(i % 2 ? -1 : 1));

	ASSERT_EQ(256 * sizeof(*steps), read(self->fd, steps, sizeof(steps)));
	for (int i = 0; i < 256; i++)
		ASSERT_EQ(self->first.seq + 1000 - 255 + i, steps[i].seq);
	check_offsets(_metadata, &steps[255]);
}

TEST_F(dev, a_step_of_nothing_is_not_logged)
{
	struct perf_clock_step step;

	if (!may_set_clock())
		SKIP(return, NOT_ALLOWED);
	ASSERT_EQ(0, step_clock(0));
	EXPECT_EQ(EAGAIN, ERRNO(read(self->fd, &step, sizeof(step))));
}

TEST_F(dev, steps_are_traced)
{
	struct event ev;
	void *sample;

	if (!may_set_clock())
		SKIP(return, NOT_ALLOWED);
	ASSERT_EQ(0, tracepoint_open(&ev, "timekeeping/clock_step"));
	ASSERT_EQ(0, step_clock(7));
	ASSERT_EQ(0, step_clock(-7));

	sample = next_sample(&ev);
	ASSERT_NE(NULL, sample);
	EXPECT_EQ(self->first.seq + 1, tracepoint_field(sample, 0));
	EXPECT_EQ(7 * SEC, tracepoint_field(sample, 2));
}

TEST(adjustments_are_traced_but_queries_are_not)
{
	struct timex was = { }, tx = { .modes = ADJ_FREQUENCY, .freq = 12345 };
	struct event ev;
	void *sample;

	if (!may_set_clock())
		SKIP(return, NOT_ALLOWED);
	ASSERT_EQ(0, tracepoint_open(&ev, "timekeeping/clock_adjust"));
	ASSERT_LE(0, adjtimex(&was));
	ASSERT_EQ(0, ERRNO(adjtimex(&(struct timex) { .modes = ADJ_OFFSET_SS_READ })));
	EXPECT_EQ(NULL, next_sample(&ev));

	ASSERT_LE(0, adjtimex(&tx));
	was.modes = ADJ_FREQUENCY;
	ASSERT_LE(0, adjtimex(&was));
	sample = next_sample(&ev);
	ASSERT_NE(NULL, sample);
	EXPECT_EQ(12345, tracepoint_field(sample, 1));
}

TEST_HARNESS_MAIN
