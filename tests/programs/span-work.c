// SPDX-License-Identifier: GPL-2.0
/* usage: span-work waits|short|flood|child */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <perf/perf_marker.h>

#include "burn.h"

static DISTINCT void three_parts(double us)
{
	burn_us(3 * us);
}

static DISTINCT void one_part(double us)
{
	burn_us(us);
}

static DISTINCT void outside(double us)
{
	burn_us(us);
}

static void *rival(void *unused)
{
	outside(400000);
	return NULL;
}

/* On one CPU: a span that sleeps, and one that shares the CPU with another thread. */
static void waits(void)
{
	pthread_t thread;

	perf_marker_begin("sleepy");
	one_part(20000);
	usleep(300000);
	perf_marker_end();

	pthread_create(&thread, NULL, rival, NULL);
	perf_marker_begin("crowded");
	three_parts(50000);
	perf_marker_end();
	pthread_join(thread, NULL);
}

/* The time between spans varies, so that they do not beat with the sampling. */
static void short_spans(void)
{
	for (int i = 0; i < 10000; i++) {
		perf_marker_begin("short");
		three_parts(20);
		one_part(20);
		perf_marker_end();
		outside(20 + i * 7 % 61);
	}
}

/* Prints, for each outer span, a time that it cannot have been longer than. */
static void *flood_thread(void *id)
{
	enum { NR = 20000 };
	static double times_us[2][NR][2];
	double (*times)[2] = times_us[(long)id];
	char name[32];

	for (int i = 0; i < NR; i++) {
		snprintf(name, sizeof(name), "%ld-%d", (long)id, i);
		times[i][0] = clock_us(CLOCK_MONOTONIC);
		perf_marker_begin(name);
		perf_marker_begin("inner");
		perf_marker_end();
		perf_marker_end();
		times[i][1] = clock_us(CLOCK_MONOTONIC);
		if (i % 1000 == 0)
			usleep(5000);
		/* The parent is the recorder, whose buffers overflow meanwhile. */
		if (!id && (i == NR / 4 || i == 3 * NR / 4))
			kill(getppid(), i == NR / 4 ? SIGSTOP : SIGCONT);
	}
	for (int i = 0; i < NR; i++)
		printf("%ld-%d %.0f\n", (long)id, i, (times[i][1] - times[i][0]) * 1e3);
	return NULL;
}

static void flood(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, flood_thread, (void *)1);
	flood_thread((void *)0);
	pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
	const char *mode = argc == 2 ? argv[1] : "";

	burn_calibrate();
	if (!strcmp(mode, "waits"))
		waits();
	else if (!strcmp(mode, "short"))
		short_spans();
	else if (!strcmp(mode, "flood"))
		flood();
	else if (!strcmp(mode, "child"))
		three_parts(50000);
	else
		return 2;
	return 0;
}
