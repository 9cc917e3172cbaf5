// SPDX-License-Identifier: GPL-2.0
/*
 * A server that makes up its own requests. One in a thousand finds the index
 * stale and rebuilds it, which a profile of the whole run hardly shows. Each
 * request is a span, so "perf report --slowest 1" does.
 */
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include <perf/perf_marker.h>

#include "burn.h"

#define NR_WORKERS	3
#define NR_REQUESTS	3000

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int last_request, slowest_request;
static double slowest_us;

static DISTINCT void parse_request(void)
{
	burn_us(100);
}

static DISTINCT void rebuild_index(void)
{
	burn_us(200000);
}

static DISTINCT void find_record(int request)
{
	if (request % 1000 == 711)
		rebuild_index();
	burn_us(100);
}

static DISTINCT void render_reply(void)
{
	burn_us(300);
}

static DISTINCT void handle_request(int request)
{
	char name[32];

	snprintf(name, sizeof(name), "request %d", request);
	perf_marker_begin(name);
	parse_request();
	find_record(request);
	render_reply();
	perf_marker_end();
}

/* Returns the next request's number, or 0 when there are no more. */
static int accept_request(void)
{
	int request;

	usleep(1000);
	pthread_mutex_lock(&lock);
	request = last_request < NR_REQUESTS ? ++last_request : 0;
	pthread_mutex_unlock(&lock);
	return request;
}

static void note_time(int request, double took_us)
{
	pthread_mutex_lock(&lock);
	if (took_us > slowest_us) {
		slowest_us = took_us;
		slowest_request = request;
	}
	pthread_mutex_unlock(&lock);
}

static void *worker(void *unused)
{
	int request;

	while ((request = accept_request())) {
		double start_us = clock_us(CLOCK_MONOTONIC);

		handle_request(request);
		note_time(request, clock_us(CLOCK_MONOTONIC) - start_us);
	}
	return NULL;
}

int main(void)
{
	pthread_t workers[NR_WORKERS];

	burn_calibrate();
	for (int i = 0; i < NR_WORKERS; i++) {
		if (pthread_create(&workers[i], NULL, worker, NULL))
			return 1;
	}
	for (int i = 0; i < NR_WORKERS; i++)
		pthread_join(workers[i], NULL);

	printf("served %d requests; by my own clock the slowest was request %d, at %.1f ms\n",
	       NR_REQUESTS, slowest_request, slowest_us / 1e3);
	return 0;
}
