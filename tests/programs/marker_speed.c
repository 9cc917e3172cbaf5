// SPDX-License-Identifier: GPL-2.0
/*
 * marker_speed WAY THREADS: print the nanoseconds of one call in the slowest
 * thread, as the best of many batches and as the mean of them all.
 *
 * The batches are paced at a million calls a second for all threads together,
 * so that a recorder keeps up. With -DLTTNG there is a way for LTTng-UST too.
 */
#define _GNU_SOURCE
#include <err.h>
#include <perf/perf_marker.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#ifdef LTTNG
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "marker_speed_lttng.h"
#endif

#define TEXT		"request 12345 begins"
#define BATCHES		1000
#define CALLS		1000
#define MAX_THREADS	2

static int64_t now_ns(void)
{
	struct timespec ts;

	clock_gettime(CLOCK_MONOTONIC, &ts);
	return ts.tv_sec * 1000000000LL + ts.tv_nsec;
}

#define BATCH(name, call)					\
static void batch_##name(void)					\
{								\
	for (int i = 0; i < CALLS; i++) {			\
		call;						\
		__asm__ __volatile__("" : : "r" (i) : "memory");\
	}							\
}

BATCH(marker, perf_marker(TEXT))
BATCH(span, i++; perf_marker_begin("request"); perf_marker_end())
BATCH(counter, perf_marker_counter("queue", 12345))
BATCH(clock, now_ns())
BATCH(getppid, getppid())
#ifdef LTTNG
BATCH(lttng, lttng_ust_tracepoint(speed, text, TEXT))
#endif

static const struct way {
	const char *name;
	void (*batch)(void);
} ways[] = {
	{ "marker", batch_marker },
	{ "span", batch_span },
	{ "counter", batch_counter },
	{ "clock_gettime", batch_clock },
	{ "getppid", batch_getppid },
#ifdef LTTNG
	{ "lttng", batch_lttng },
#endif
};

static const struct way *way;
static int nr_threads;
static int64_t start_ns;

struct result {
	pthread_t thread;
	int64_t best_ns, total_ns;
};

/* The threads wake at the same times, so that their batches overlap. */
static void *measure(void *arg)
{
	struct result *result = arg;

	result->best_ns = INT64_MAX;
	for (int64_t i = 1; i <= BATCHES; i++) {
		const int64_t due_ns = start_ns + i * CALLS * 1000 * nr_threads;
		const struct timespec due = { due_ns / 1000000000, due_ns % 1000000000 };
		int64_t took_ns;

		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
		took_ns = -now_ns();
		way->batch();
		took_ns += now_ns();
		result->total_ns += took_ns;
		if (took_ns < result->best_ns)
			result->best_ns = took_ns;
	}
	return NULL;
}

int main(int argc, char **argv)
{
	struct result results[MAX_THREADS] = {}, *slowest = results;

	for (size_t i = 0; argc == 3 && i < sizeof(ways) / sizeof(*ways); i++) {
		if (!strcmp(argv[1], ways[i].name))
			way = &ways[i];
	}
	nr_threads = way ? atoi(argv[2]) : 0;
	if (nr_threads < 1 || nr_threads > MAX_THREADS)
		errx(2, "usage: marker_speed WAY THREADS");

	start_ns = now_ns();
	for (int i = 0; i < nr_threads; i++)
		pthread_create(&results[i].thread, NULL, measure, &results[i]);
	for (int i = 0; i < nr_threads; i++) {
		pthread_join(results[i].thread, NULL);
		if (results[i].best_ns > slowest->best_ns)
			slowest = &results[i];
	}
	printf("%.2f %.2f\n", (double)slowest->best_ns / CALLS,
	       (double)slowest->total_ns / CALLS / BATCHES);
	return 0;
}
