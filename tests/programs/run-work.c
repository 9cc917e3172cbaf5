// SPDX-License-Identifier: GPL-2.0
/*
 * usage: run-work MILLISECONDS [STEP...]
 *
 * Takes turns in common_work(), in OWN_WORK() and in the kernel. For each step,
 * in seconds or "back", it moves the wall clock and works again. Built with
 * another OWN_WORK and PADDING, it is a new version of the same program.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#ifndef OWN_WORK
#define OWN_WORK own_work
#endif

#define SPINS		200000
/* On the debug kernel, taking samples can use up the time within one turn. */
#define MIN_TURNS	6
#define DISTINCT	__attribute__((__noipa__))

#ifdef PADDING
DISTINCT void padding(void)
{
	asm volatile(".skip 256");
}
#endif

DISTINCT static void common_work(void)
{
	for (int i = 0; i < SPINS; i++)
		asm volatile("");
}

DISTINCT static void OWN_WORK(void)
{
	for (int i = 0; i < SPINS; i++)
		asm volatile("");
}

static long cpu_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static int work(int zero_fd, long ms)
{
	static char buf[1 << 18];
	const long end_ms = cpu_ms() + ms;

	for (int turn = 0; turn < MIN_TURNS || cpu_ms() < end_ms; turn++) {
		common_work();
		OWN_WORK();
		if (read(zero_fd, buf, sizeof(buf)) < 0)
			return -1;
	}
	return 0;
}

/* "back" returns to when the program started. */
static int step(const char *how, const struct timespec *start)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	now.tv_sec += atol(how);
	return clock_settime(CLOCK_REALTIME, how[0] == 'b' ? start : &now);
}

int main(int argc, char **argv)
{
	const int zero_fd = open("/dev/zero", O_RDONLY);
	struct timespec start;

	clock_gettime(CLOCK_REALTIME, &start);
	if (argc < 2 || work(zero_fd, atol(argv[1])))
		return 1;
	for (int i = 2; i < argc; i++) {
		if (step(argv[i], &start) || work(zero_fd, atol(argv[1])))
			return 1;
	}
	return 0;
}
