// SPDX-License-Identifier: GPL-2.0
/*
 * Two threads serve requests, of which one is slow. They write markers and
 * server.log, while the main thread writes the memory in use to memory.csv.
 * With an argument, it only writes that many markers as fast as it can.
 */
#define _GNU_SOURCE
#include <perf/perf_marker.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define NR_WORKERS	2
#define NR_REQUESTS	8
#define INDEX_BYTES	(8 << 20)
#define FUNCTION	__attribute__((noipa))

static FILE *log_file;
static atomic_int nr_served;

static double now_ms(clockid_t clock)
{
	struct timespec ts;

	clock_gettime(clock, &ts);
	return ts.tv_sec * 1e3 + ts.tv_nsec / 1e6;
}

static void print_stamp(FILE *fp)
{
	struct timespec ts;
	char date[32];
	struct tm tm;

	clock_gettime(CLOCK_REALTIME, &ts);
	strftime(date, sizeof(date), "%FT%T", gmtime_r(&ts.tv_sec, &tm));
	fprintf(fp, "%s.%06ldZ", date, ts.tv_nsec / 1000);
}

/* Inlined, so that the time is spent in the caller. */
static __always_inline void burn(int ms)
{
	double until = now_ms(CLOCK_THREAD_CPUTIME_ID) + ms;

	while (now_ms(CLOCK_THREAD_CPUTIME_ID) < until) {
		for (int i = 0; i < 200000; i++)
			__asm__ __volatile__("");
	}
}

static FUNCTION void parse_request(void)
{
	burn(8);
}

static FUNCTION void lookup_index(void)
{
	burn(16);
}

static FUNCTION char *rebuild_index(void)
{
	char *index = malloc(INDEX_BYTES);

	for (int part = 0; index && part < 8; part++) {
		memset(index + part * (INDEX_BYTES / 8), 1, INDEX_BYTES / 8);
		burn(15);
	}
	return index;
}

static FUNCTION void handle_request(const char *path, int slow)
{
	double start_ms = now_ms(CLOCK_MONOTONIC), took_ms;

	perf_markerf("B|%d|GET %s", getpid(), path);
	parse_request();
	perf_marker_begin("query");
	if (slow) {
		perf_marker("index is stale");
		free(rebuild_index());
	}
	lookup_index();
	perf_marker_end();
	perf_marker_end();

	flockfile(log_file);
	took_ms = now_ms(CLOCK_MONOTONIC) - start_ms;
	print_stamp(log_file);
	fprintf(log_file, " %s GET %s tid=%d took=%.3fms\n", slow ? "WARN" : "INFO", path,
		gettid(), took_ms);
	if (slow)
		fputs("\tthe index was rebuilt\n", log_file);
	funlockfile(log_file);
	perf_marker_counter("served", ++nr_served);
}

static void *serve(void *arg)
{
	long number = (long)arg;
	char text[32];

	snprintf(text, sizeof(text), "worker-%ld", number);
	pthread_setname_np(pthread_self(), text);

	for (int i = 0; i < NR_REQUESTS; i++) {
		int slow = number == 1 && i == NR_REQUESTS / 2;

		snprintf(text, sizeof(text), "/item/%ld", number * NR_REQUESTS + i);
		handle_request(slow ? "/report" : text, slow);
		usleep(number ? 10000 : 30000);
	}
	return NULL;
}

static void write_memory(FILE *table)
{
	FILE *statm = fopen("/proc/self/statm", "r");
	long pages;

	if (!statm || fscanf(statm, "%*d %ld", &pages) != 1)
		exit(1);
	fclose(statm);
	print_stamp(table);
	fprintf(table, ",%.1f\n", (double)pages * getpagesize() / (1 << 20));
}

int main(int argc, char **argv)
{
	pthread_t workers[NR_WORKERS];
	FILE *table;

	if (argc > 1) {
		for (int i = atoi(argv[1]); i > 0; i--)
			perf_marker("flood");
		return 0;
	}

	log_file = fopen("server.log", "w");
	table = fopen("memory.csv", "w");
	if (!log_file || !table)
		return 1;
	fputs("time,resident [MiB]\n", table);
	write_memory(table);

	perf_markerf("S|%d|batch|7", getpid());
	for (long i = 0; i < NR_WORKERS; i++)
		pthread_create(&workers[i], NULL, serve, (void *)i);
	while (nr_served < NR_WORKERS * NR_REQUESTS) {
		write_memory(table);
		usleep(25000);
	}
	for (int i = 0; i < NR_WORKERS; i++)
		pthread_join(workers[i], NULL);
	perf_markerf("F|%d|batch|7", getpid());
	return fclose(log_file) || fclose(table);
}
