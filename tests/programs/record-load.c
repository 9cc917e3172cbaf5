// SPDX-License-Identifier: GPL-2.0
/*
 * record-load random        spin on a stack of bytes that do not compress
 * record-load spans N       N requests through /dev/perf-marker, each on the next CPU
 * record-load flood BYTES   markers of that length, as fast as can be, until killed
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "burn.h"

static int device;

static void mark(const char *text)
{
	if (write(device, text, strlen(text)) < 0)
		err(1, "write");
}

static DISTINCT void random_stack(void)
{
	const double end_us = clock_us(CLOCK_THREAD_CPUTIME_ID) + 100000;
	char bytes[65536];

	while (clock_us(CLOCK_THREAD_CPUTIME_ID) < end_us) {
		if (getrandom(bytes, sizeof(bytes), 0) < 0)
			err(1, "getrandom");
	}
}

static void spans(int nr)
{
	burn_calibrate();
	for (int i = 0; i < nr; i++) {
		char begin[32];
		cpu_set_t cpus;

		CPU_ZERO(&cpus);
		CPU_SET(i % 2, &cpus);
		sched_setaffinity(0, sizeof(cpus), &cpus);
		snprintf(begin, sizeof(begin), "B|0|request %d", i);
		mark(begin);
		burn_us(500);
		mark("E|0");
	}
}

int main(int argc, char **argv)
{
	static char text[4096];

	if (argc < 3) {
		random_stack();
		return 0;
	}

	device = open("/dev/perf-marker", O_WRONLY);
	if (!strcmp(argv[1], "spans")) {
		spans(atoi(argv[2]));
		return 0;
	}
	memset(text, 'x', atoi(argv[2]));
	for (;;)
		mark(text);
}
