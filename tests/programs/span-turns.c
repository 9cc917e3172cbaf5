// SPDX-License-Identifier: GPL-2.0
/*
 * span-turns steady|plain	requests of 2 ms on changing CPUs, until input ends;
 *				"plain" writes them through the kernel, without numbers
 * span-turns log		one slow request and then many, which are only logged
 * span-turns pool		two requests that take turns on two threads
 *
 * All but "log" print each request's name and at most how long it took, in ns.
 */
#define _GNU_SOURCE
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <perf/perf_marker.h>

#include "burn.h"

static cpu_set_t allowed;

static DISTINCT void resize(double us)
{
	burn_us(us);
}

static DISTINCT void encode(double us)
{
	burn_us(us);
}

static void move_to(int nth)
{
	cpu_set_t set;

	nth %= CPU_COUNT(&allowed);
	CPU_ZERO(&set);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (CPU_ISSET(cpu, &allowed) && !nth--)
			CPU_SET(cpu, &set);
	}
	sched_setaffinity(0, sizeof(set), &set);
}

static void report(const char *name, double begin_us)
{
	printf("%s %.0f\n", name, (clock_us(CLOCK_MONOTONIC) - begin_us) * 1e3);
	fflush(stdout);
}

static int steady(int device)
{
	struct pollfd input = { .events = POLLIN };

	for (int i = 0; !poll(&input, 1, 0); i++) {
		const double begin_us = clock_us(CLOCK_MONOTONIC);
		char text[32];
		const int len = snprintf(text, sizeof(text), "B||r%d", i);

		if (device < 0 ? perf_marker_begin(text + 3) : write(device, text, len) < 0)
			return 1;
		if (i % 50 == 0 || i % 50 == 5)
			move_to(i % 50 == 0);
		resize(2000);
		if (device < 0 ? perf_marker_end() : write(device, "E", 1) < 0)
			return 1;
		report(text + 3, begin_us);
	}
	return 0;
}

static int logged(void)
{
	for (int i = 0; i < 60; i++) {
		const double begin_us = clock_us(CLOCK_MONOTONIC);

		move_to(i < 10);
		resize(i == 10 ? 200000 : 5000);
		printf("%.6f tid=%d req=r-%d took=%.0fus\n", clock_us(CLOCK_REALTIME) / 1e6,
		       gettid(), i, clock_us(CLOCK_MONOTONIC) - begin_us);
	}
	return 0;
}

/* Each thread does half of either request, one after the other. */
static void *worker(void *first)
{
	for (int i = 0; i < 2; i++) {
		const int image = i == !first;

		perf_marker_async_enter(image ? "image" : "video", 1);
		(image ? resize : encode)(40000);
		perf_marker_async_leave();
	}
	return NULL;
}

static int pool(void)
{
	const double begin_us = clock_us(CLOCK_MONOTONIC);
	pthread_t thread;

	perf_marker_async_begin("image", 1);
	perf_marker_async_begin("video", 1);
	usleep(50000);
	if (pthread_create(&thread, NULL, worker, &allowed))
		return 1;
	worker(NULL);
	pthread_join(thread, NULL);
	perf_marker_async_end("image", 1);
	perf_marker_async_end("video", 1);
	report("image", begin_us);
	report("video", begin_us);
	return 0;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	sched_getaffinity(0, sizeof(allowed), &allowed);
	burn_calibrate();
	if (!strcmp(mode, "log"))
		return logged();
	if (!strcmp(mode, "pool"))
		return pool();
	return steady(strcmp(mode, "plain") ? -1 : open("/dev/perf-marker", O_WRONLY));
}
