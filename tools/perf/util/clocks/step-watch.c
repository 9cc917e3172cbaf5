// SPDX-License-Identifier: GPL-2.0
/*
 * Steps come from the kernel's log. Where there is none, a timer that a step
 * cancels wakes us, and the clocks are compared: that gives a step's size
 * exactly, but its time only to within the last two looks.
 */
#include "util/clocks/step-watch.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/kernel.h>
#include <linux/perf_clock.h>
#include <linux/time64.h>
#include <stdlib.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

static int open_cancel_timer(void)
{
	/* The kernel clamps this to the end of time. */
	const struct itimerspec never = { .it_value.tv_sec = LONG_MAX };
	int fd = timerfd_create(CLOCK_REALTIME, TFD_CLOEXEC | TFD_NONBLOCK);
	int err;

	if (fd < 0)
		return -errno;
	if (!timerfd_settime(fd, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &never, NULL))
		return fd;

	err = -errno;
	close(fd);
	return err;
}

int step_watch__open(struct step_watch *watch)
{
	int err;

	*watch = (struct step_watch){ .fd = -1 };
	err = live_clock__open(&watch->monotonic, MAP_CLOCK_MONOTONIC, NULL) ?:
	      live_clock__open(&watch->boottime, MAP_CLOCK_BOOTTIME, NULL);
	if (err)
		return err;

	watch->fd = open(PERF_CLOCK_DEVICE, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (watch->fd < 0) {
		watch->approximate = true;
		watch->fd = open_cancel_timer();
	}
	return min(watch->fd, 0);
}

void step_watch__close(struct step_watch *watch)
{
	if (watch->fd >= 0)
		close(watch->fd);
	watch->fd = -1;
}

u64 step_watch__now(const struct step_watch *watch)
{
	u64 now_ns = 0;

	live_clock__read(&watch->monotonic, &now_ns);
	return now_ns;
}

static int next_logged(struct step_watch *watch, struct clock_step *step)
{
	struct perf_clock_step logged;
	ssize_t size = read(watch->fd, &logged, sizeof(logged));

	if (size < 0)
		return errno == EAGAIN ? 0 : -errno;
	if (size != sizeof(logged))
		return -EIO;

	*step = (struct clock_step){
		.ref_ns		= logged.mono_ns,
		.seq		= logged.seq,
		.real_offset_ns	= logged.real_offset_ns,
		.boot_offset_ns	= logged.boot_offset_ns,
		.tai_offset_ns	= logged.tai_offset_ns,
		.real_step_ns	= logged.real_step_ns,
	};

	step->ref_ns = max(step->ref_ns, watch->last.ref_ns);
	step->unsure_from_ns = step->ref_ns;
	if (watch->started && step->seq != watch->last.seq + 1)
		step->unsure_from_ns = min(step->ref_ns,
					   max(watch->checked_ns, watch->last.ref_ns));
	return 1;
}

static s64 read_ns(clockid_t clockid)
{
	struct timespec ts = {};

	clock_gettime(clockid, &ts);
	return (s64)ts.tv_sec * NSEC_PER_SEC + ts.tv_nsec;
}

/* The coarse clocks change together, so their difference has no reading error. */
static s64 real_offset(const struct step_watch *watch)
{
	s64 real_ns, mono_ns;

	do {
		real_ns = read_ns(CLOCK_REALTIME_COARSE);
		mono_ns = read_ns(CLOCK_MONOTONIC_COARSE);
	} while (real_ns != read_ns(CLOCK_REALTIME_COARSE));

	return real_ns - mono_ns + watch->monotonic.namespace_ns;
}

/* TAI is a whole number of seconds from UTC. */
static s64 tai_minus_real(void)
{
	s64 real_ns, tai_ns;

	do {
		real_ns = read_ns(CLOCK_REALTIME);
		tai_ns = read_ns(CLOCK_TAI);
	} while (llabs(read_ns(CLOCK_REALTIME) - real_ns) >= (s64)NSEC_PER_SEC / 4);

	return (tai_ns - real_ns + (s64)NSEC_PER_SEC / 2) / (s64)NSEC_PER_SEC * NSEC_PER_SEC;
}

static int next_compared(struct step_watch *watch, struct clock_step *step)
{
	const struct clock_step *last = &watch->last;
	struct clock_pair boot;
	u64 expirations;
	int err;

	/* This only rearms the timer: after a step it fails with ECANCELED. */
	if (read(watch->fd, &expirations, sizeof(expirations)) < 0 &&
	    errno != EAGAIN && errno != ECANCELED)
		return -errno;

	do {
		step->real_offset_ns = real_offset(watch);
		step->ref_ns = step_watch__now(watch);
		step->tai_offset_ns = step->real_offset_ns + tai_minus_real();
		err = live_clock__pair(&watch->boottime, &watch->monotonic, &boot);
		if (err)
			return err;
	} while (step->real_offset_ns != real_offset(watch));

	step->boot_offset_ns = boot.value - boot.ref_ns;
	step->error_ns = boot.error_ns;
	step->seq = last->seq + 1;
	step->unsure_from_ns = watch->started ? watch->checked_ns : step->ref_ns;
	step->real_step_ns = watch->started ? step->real_offset_ns - last->real_offset_ns : 0;
	if (!watch->started)
		return 1;

	/* A suspend moves REALTIME too, and by more than a reading can be off. */
	if (!step->real_step_ns ||
	    llabs(step->boot_offset_ns - last->boot_offset_ns) <= (s64)NSEC_PER_MSEC) {
		step->boot_offset_ns = last->boot_offset_ns;
		step->error_ns = last->error_ns;
	}
	return step->real_step_ns || step->tai_offset_ns != last->tai_offset_ns;
}

int step_watch__next(struct step_watch *watch, struct clock_step *step)
{
	u64 before_ns = step_watch__now(watch);
	int ret = watch->approximate ? next_compared(watch, step) : next_logged(watch, step);

	if (ret > 0) {
		watch->last = *step;
		watch->started = true;
	}
	if (!ret || (ret > 0 && watch->approximate))
		watch->checked_ns = before_ns;
	return ret;
}
