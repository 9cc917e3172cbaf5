// SPDX-License-Identifier: GPL-2.0
/*
 * ping-pong WAITS: two threads on one CPU wake each other, so that all they do is wait.
 * Each hundred waits is a span. Prints the nanoseconds of CPU time that a wait took.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#include <perf/perf_marker.h>

static int there[2], back[2];

static double cpu_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
	return now.tv_sec * 1e9 + now.tv_nsec;
}

static void *echo(void *unused)
{
	char byte;

	while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
		;
	return NULL;
}

int main(int argc, char **argv)
{
	long nr_spans = argc == 2 ? atol(argv[1]) / 100 : 0;
	double start_ns;
	pthread_t other;
	cpu_set_t cpus;
	char byte = 0;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	/* A batch task does not preempt when it wakes, so each switch is a wait. */
	if (!nr_spans || sched_setaffinity(0, sizeof(cpus), &cpus) ||
	    sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){}) || pipe(there) ||
	    pipe(back) || pthread_create(&other, NULL, echo, NULL))
		return 1;

	start_ns = cpu_ns();
	for (long span = 0; span < nr_spans; span++) {
		perf_marker_begin("rally");
		for (int i = 0; i < 50; i++) {
			if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
				return 1;
		}
		perf_marker_end();
	}
	printf("%.0f\n", (cpu_ns() - start_ns) / 100 / nr_spans);
	return 0;
}
