// SPDX-License-Identifier: GPL-2.0
/*
 * Two threads serve requests, write no markers, and log each request as it ends.
 * One request does its damage at the start and then waits, while the other
 * thread is busy all along.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "burn.h"

static atomic_bool done;

static DISTINCT void innocent(void)
{
	burn_us(7000);
}

static DISTINCT void ordinary(void)
{
	burn_us(3000);
}

static DISTINCT void guilty(void)
{
	burn_us(100000);
	usleep(700000);
}

static void serve(const char *kind, int number, void (*work)(void))
{
	double start_us = clock_us(CLOCK_MONOTONIC), took_us;
	struct timespec now;
	char stamp[32];
	struct tm tm;

	work();
	took_us = clock_us(CLOCK_MONOTONIC) - start_us;
	clock_gettime(CLOCK_REALTIME, &now);
	strftime(stamp, sizeof(stamp), "%F %T", gmtime_r(&now.tv_sec, &tm));
	printf("%s.%03ld tid=%d req=%s-%d took=%.1fms\n", stamp, now.tv_nsec / 1000000, gettid(),
	       kind, number, took_us / 1e3);
}

static void *busy_thread(void *unused)
{
	for (int i = 0; !done; i++)
		serve("other", i, innocent);
	return NULL;
}

int main(void)
{
	pthread_t thread;

	burn_calibrate();
	if (pthread_create(&thread, NULL, busy_thread, NULL))
		return 1;

	for (int i = 0; i < 60; i++)
		serve("mine", i, i == 30 ? guilty : ordinary);
	done = 1;
	return pthread_join(thread, NULL);
}
