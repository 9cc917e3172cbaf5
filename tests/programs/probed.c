// SPDX-License-Identifier: GPL-2.0
/*
 * A program with no markers: USDT probes, and plain functions. Prints how long
 * its slow request took. With an argument, waits for a line of input first.
 * With FORKS in its environment, it only forks that often between requests.
 */
#define _SDT_HAS_SEMAPHORES 1
#define _GNU_SOURCE
#include <sched.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sdt.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

#define SEMAPHORE(name) \
	unsigned short shop_##name##_semaphore __attribute__((__section__(".probes"), __used__))

SEMAPHORE(order__start);
SEMAPHORE(order__done);
SEMAPHORE(order__failed);

static jmp_buf way_out;

static DISTINCT void usual(void)
{
	burn_us(300);
}

static DISTINCT void guilty(void)
{
	burn_us(40000);
}

static DISTINCT void innocent(void)
{
	burn_us(60000);
}

static DISTINCT int handle(const char *item, long id)
{
	if (*(volatile unsigned short *)&shop_order__start_semaphore)
		DTRACE_PROBE2(shop, order__start, item, id);
	usual();
	if (id == 7)
		guilty();
	if (id == 3)
		DTRACE_PROBE(shop, order__failed);
	else
		DTRACE_PROBE(shop, order__done);
	return getppid();
}

/* The outermost call does its work after the others have returned, or been jumped over. */
static DISTINCT int descend(int depth, int top, int jump)
{
	if (!depth && jump)
		longjmp(way_out, 1);
	if (depth && (depth != top || !setjmp(way_out)))
		descend(depth - 1, top, jump);
	if (depth == top)
		guilty();
	__asm__ __volatile__("" ::: "memory");
	return depth;
}

/* On one CPU, so that it switches straight to each child */
static int fork_between_requests(int nr)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
	while (nr--) {
		usual();
		if (!fork())
			_exit(0);
		wait(NULL);
	}
	return 0;
}

int main(int argc, char **argv)
{
	burn_calibrate();
	if (getenv("FORKS"))
		return fork_between_requests(atoi(getenv("FORKS")));
	if (argc > 1 && (puts("ready") < 0 || fflush(stdout) || getchar() < 0))
		return 1;

	for (long id = 0; id < 10; id++) {
		double start_us = clock_us(CLOCK_MONOTONIC);

		handle(id == 7 ? "a piano" : "a pen", id);
		if (id == 7)
			printf("%.0f\n", clock_us(CLOCK_MONOTONIC) - start_us);
		if (id == 6)
			innocent();
	}
	descend(100, 100, 0);
	descend(5, 5, 1);
	return 0;
}
