// SPDX-License-Identifier: GPL-2.0
/*
 * keep-server STEP...: a server whose requests are spans. It takes each step in turn:
 *
 *   serve=N      N quick requests
 *   pace=N       the same, each with a wait, at 5,000 a second
 *   churn=N      pace=N, with a short-lived process and thread for every 50
 *   compute=MS   a request that computes
 *   lock=MS      one that waits for a lock that another thread holds
 *   hog=MS       one that a thread of higher priority keeps from the CPU
 *   sleep=MS     one that sleeps
 *   busy=MS      one that makes quick requests inside itself all the while
 *   async=MS     an async span that sleeps
 *   overlap=MS   two sleeping requests, of two threads, half of that apart
 *   child=MS     compute=MS in a process that was forked at the start, and then exits
 *   idle=MS      no request
 *   cpu=1        print the CPU time used so far, in seconds
 *   say=TEXT     print it
 */
#define _GNU_SOURCE
#include <err.h>
#include <perf/perf_marker.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "burn.h"

#define now_ms() (clock_us(CLOCK_MONOTONIC) / 1000)
#define spin_ms(ms)							\
	do {								\
		for (double end_ = now_ms() + (ms); now_ms() < end_;)	\
			burn_us(200);					\
	} while (0)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t ready;
static long requests, amount;
static int to_child[2];
static pid_t old_child;

static void begin(void)
{
	char name[32];

	snprintf(name, sizeof(name), "request %ld", __sync_add_and_fetch(&requests, 1));
	perf_marker_begin(name);
}

static DISTINCT void ordinary_work(void)
{
	burn_us(10);
}

static void serve(void)
{
	for (long i = 0; i < amount; i++) {
		begin();
		ordinary_work();
		perf_marker_end();
	}
}

static void *nothing(void *arg)
{
	return arg;
}

static void pace_and_churn(int churn)
{
	struct timespec next;

	clock_gettime(CLOCK_MONOTONIC, &next);
	for (long i = 0; i < amount; i++) {
		pthread_t thread;

		next.tv_nsec += 200000;
		next.tv_sec += next.tv_nsec / 1000000000;
		next.tv_nsec %= 1000000000;
		begin();
		burn_us(50);
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL);
		if (churn && i % 50 == 0) {
			if (!fork())
				execlp("true", "true", NULL);
			pthread_create(&thread, NULL, nothing, NULL);
			pthread_detach(thread);
			while (waitpid(-1, NULL, WNOHANG) > 0)
				continue;
		}
		perf_marker_end();
	}
}

static void pace(void)
{
	pace_and_churn(0);
}

static void churn(void)
{
	pace_and_churn(1);
}

static DISTINCT void guilty_computation(void)
{
	spin_ms(amount);
}

static void compute(void)
{
	begin();
	guilty_computation();
	perf_marker_end();
}

static DISTINCT void *hold_lock(void *arg)
{
	pthread_setname_np(pthread_self(), "holder");
	pthread_mutex_lock(&lock);
	sem_post(&ready);
	usleep(amount * 1000);
	pthread_mutex_unlock(&lock);
	return arg;
}

static DISTINCT void wait_for_lock(void)
{
	pthread_t holder;

	pthread_create(&holder, NULL, hold_lock, NULL);
	sem_wait(&ready);
	begin();
	pthread_mutex_lock(&lock);
	pthread_mutex_unlock(&lock);
	perf_marker_end();
	pthread_join(holder, NULL);
}

static DISTINCT void *hog_cpu(void *arg)
{
	const struct sched_param param = { .sched_priority = 1 };

	pthread_setname_np(pthread_self(), "hog");
	if (sched_setscheduler(0, SCHED_FIFO, &param))
		err(1, "SCHED_FIFO");
	sem_wait(&ready);
	spin_ms(amount);
	return arg;
}

static void hog(void)
{
	cpu_set_t all, one;
	pthread_t thread;

	sched_getaffinity(0, sizeof(all), &all);
	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
	pthread_create(&thread, NULL, hog_cpu, NULL);
	usleep(20000);
	begin();
	sem_post(&ready);
	while (pthread_tryjoin_np(thread, NULL))
		ordinary_work();
	perf_marker_end();
	sched_setaffinity(0, sizeof(all), &all);
}

static void idle(void)
{
	usleep(amount * 1000);
}

static DISTINCT void nap(void)
{
	begin();
	idle();
	perf_marker_end();
}

static void busy(void)
{
	const double end_ms = now_ms() + amount;

	perf_marker_begin("batch");
	for (amount = 50; now_ms() < end_ms;)
		pace();
	perf_marker_end();
}

static void async(void)
{
	perf_marker_async_begin("job", 7);
	idle();
	perf_marker_async_end("job", 7);
}

static void *nap_later(void *arg)
{
	usleep(amount * 500);
	nap();
	return arg;
}

static void overlap(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, nap_later, NULL);
	nap();
	pthread_join(thread, NULL);
}

static void child(void)
{
	if (write(to_child[1], &amount, sizeof(amount)) < 0 || waitpid(old_child, NULL, 0) < 0)
		err(1, "child");
}

static void start_child(void)
{
	if (pipe2(to_child, O_CLOEXEC))
		err(1, "pipe");
	old_child = fork();
	if (old_child)
		return;

	pthread_setname_np(pthread_self(), "old child");
	close(to_child[1]);
	if (read(to_child[0], &amount, sizeof(amount)) > 0)
		compute();
	exit(0);
}

int main(int argc, char **argv)
{
	static const struct {
		const char	*name;
		void		(*run)(void);
	} steps[] = {
		{ "serve", serve }, { "pace", pace }, { "churn", churn }, { "compute", compute },
		{ "lock", wait_for_lock }, { "hog", hog }, { "sleep", nap }, { "busy", busy },
		{ "async", async }, { "overlap", overlap }, { "child", child }, { "idle", idle },
	};

	burn_calibrate();
	sem_init(&ready, 0, 0);
	setlinebuf(stdout);
	start_child();
	for (int i = 1; i < argc; i++) {
		const char *name = strtok(argv[i], "="), *value = strtok(NULL, "");

		amount = atol(value);
		if (!strcmp(name, "say"))
			puts(value);
		if (!strcmp(name, "cpu"))
			printf("%f\n", clock_us(CLOCK_PROCESS_CPUTIME_ID) / 1e6);
		for (size_t j = 0; j < sizeof(steps) / sizeof(*steps); j++) {
			if (!strcmp(name, steps[j].name))
				steps[j].run();
		}
	}
	return 0;
}
