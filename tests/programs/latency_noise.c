// SPDX-License-Identifier: GPL-2.0
/*
 * usage: latency_noise storm|thread|flood
 *
 * Disturbs a guest of one CPU until it is killed. Its first line says that it has begun.
 *
 * storm:  a heavy timer interrupt every millisecond. Prints the share of the time that
 *	   these take from a loop of its own.
 * thread: runs for 2 ms every 7 ms, above any real-time priority. Prints when each run
 *	   began and ended.
 * flood:  the same, but each run raises more interrupts than a trace buffer holds.
 */
#include <err.h>
#include <linux/perf_event.h>
#include <linux/sched.h>
#include <linux/sched/types.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

#define MS	1000000LL

static volatile sig_atomic_t done;

static void finish(int sig)
{
	done = 1;
}

static long long now_ns(void)
{
	struct timespec ts;

	clock_gettime(CLOCK_MONOTONIC, &ts);
	return ts.tv_sec * 1000 * MS + ts.tv_nsec;
}

static void storm(void)
{
	struct perf_event_attr attr = {
		.type		= PERF_TYPE_SOFTWARE,
		.config		= PERF_COUNT_SW_CPU_CLOCK,
		.size		= sizeof(attr),
		.sample_period	= MS,
		.disabled	= 1,
	};
	long long start, last, lost = 0;
	int leader = -1, priority = 1;

	/* The timers of a group start together, so that one interrupt runs them all. */
	for (int i = 0; i < 200; i++) {
		int fd = syscall(SYS_perf_event_open, &attr, -1, 0, leader, 0);

		if (fd < 0)
			err(1, "cpu-clock");
		leader = i ? leader : fd;
		attr.disabled = 0;
	}
	ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);

	if (syscall(SYS_sched_setscheduler, 0, SCHED_FIFO, &priority))
		err(1, "SCHED_FIFO");
	start = now_ns();
	for (last = start; last < start + 40 * MS;) {
		long long now = now_ns();

		lost += now - last > 500 ? now - last : 0;
		last = now;
	}
	printf("%f\n", (double)lost / (last - start));
	fflush(stdout);
	pause();
}

static void compete(int flood)
{
	struct sched_attr attr = {
		.size		= sizeof(attr),
		.sched_policy	= SCHED_DEADLINE,
		.sched_runtime	= 800 * MS,
		.sched_deadline	= 1000 * MS,
	};
	const struct itimerspec at_once = { .it_value.tv_nsec = 1 };
	int timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK);

	puts("begun");
	fflush(stdout);
	if (syscall(SYS_sched_setattr, 0, &attr, 0))
		err(1, "SCHED_DEADLINE");

	while (!done) {
		long long start = now_ns();

		for (int i = 0; flood && i < 10000; i++) {
			long long expiries;

			timerfd_settime(timer, 0, &at_once, NULL);
			while (read(timer, &expiries, sizeof(expiries)) < 0)
				;
		}
		while (now_ns() < start + 2 * MS)
			;
		printf("%lld %lld\n", start, now_ns());
		usleep(flood ? 60000 : 5000);
	}
}

int main(int argc, char **argv)
{
	static char buffer[1 << 20];

	if (argc != 2)
		errx(1, "usage: latency_noise storm|thread|flood");

	setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
	signal(SIGTERM, finish);
	if (!strcmp(argv[1], "storm"))
		storm();
	else
		compete(!strcmp(argv[1], "flood"));
	return 0;
}
