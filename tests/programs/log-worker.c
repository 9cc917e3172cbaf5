// SPDX-License-Identifier: GPL-2.0
/*
 * usage: log-worker a|b LOG [wait]
 * A new thread serves ten requests, each logged at its START. The eighth runs guilty_a() or
 * guilty_b(); innocent() runs before it, in no request.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "burn.h"

static FILE *log_file;

static DISTINCT void usual(void)
{
	burn_us(500);
}

static DISTINCT void guilty_a(void)
{
	burn_us(60000);
}

static DISTINCT void guilty_b(void)
{
	burn_us(60000);
}

static DISTINCT void innocent(void)
{
	burn_us(90000);
}

static void *serve(void *which)
{
	for (int i = 0; i < 10; i++) {
		const double start_us = clock_us(CLOCK_REALTIME);

		usual();
		if (i == 7)
			(*(char *)which == 'a' ? guilty_a : guilty_b)();
		fprintf(log_file, "%.6f pid=%d tid=%d req=r-%d took=%.0fus\n", start_us / 1e6,
			getpid(), gettid(), i, clock_us(CLOCK_REALTIME) - start_us);
		if (i == 6)
			innocent();
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	log_file = argc > 2 ? fopen(argv[2], "w") : NULL;
	burn_calibrate();
	if (!log_file || (argc > 3 && (puts("ready") < 0 || fflush(stdout) || getchar() < 0)))
		return 1;
	return pthread_create(&thread, NULL, serve, argv[1]) || pthread_join(thread, NULL);
}
