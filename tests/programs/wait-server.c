// SPDX-License-Identifier: GPL-2.0
/*
 * wait-server SCENE: twenty quick requests, and a last one that waits.
 *
 *	perf record --markers --waits ./wait-server mutex
 *	perf report --slowest 1
 *
 * It prints the truth about that wait in nanoseconds: how long the call took, how
 * much of that was on a run queue, how much on a CPU; and the id of the other thread.
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <perf/perf_marker.h>
#include "burn.h"

#define SLOW_US	200000
#define NAP_US	10000

#define check(ok)			\
	do {				\
		if (!(ok)) {		\
			perror(#ok);	\
			exit(1);	\
		}			\
	} while (0)

static pthread_mutex_t table = PTHREAD_MUTEX_INITIALIZER;
static sem_t ready, go;
static int fds[2], other_tid, stop;
static pthread_t last_thread;

static DISTINCT void sort_table(void)
{
	burn_us(SLOW_US);
}

static DISTINCT void lock_table(void)
{
	check(!pthread_mutex_lock(&table));
}

static void start(void *(*thread)(void *), const char *name)
{
	check(!pthread_create(&last_thread, NULL, thread, NULL));
	pthread_setname_np(last_thread, name);
	sem_wait(&ready);
}

static void announce(void)
{
	other_tid = gettid();
	sem_post(&ready);
}

static void *close_batch(void *unused)
{
	perf_marker_begin("batch close");
	lock_table();
	announce();
	sort_table();
	pthread_mutex_unlock(&table);
	perf_marker_end();
	return NULL;
}

static void *relay(void *unused)
{
	sem_post(&ready);
	lock_table();
	check(write(fds[1], "", 1) == 1);
	return NULL;
}

static void *peer(void *unused)
{
	announce();
	sort_table();
	check(write(fds[1], "", 1) == 1);
	return NULL;
}

static void *work(void *unused)
{
	announce();
	sort_table();
	return NULL;
}

static void *interrupt(void *unused)
{
	announce();
	sort_table();
	kill(getpid(), SIGUSR1);
	return NULL;
}

static void ignore(int sig)
{
}

static void *spin(void *unused)
{
	announce();
	while (!__atomic_load_n(&stop, __ATOMIC_RELAXED))
		burn_us(100);
	return NULL;
}

/* So that nothing else runs on its CPU */
static void go_real_time(void)
{
	check(!sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 }));
}

static void *take_cpu(void *unused)
{
	go_real_time();
	announce();
	sem_wait(&go);
	usleep(NAP_US / 2);
	sort_table();
	return NULL;
}

static void hold_lock(void)
{
	start(close_batch, "batch");
}

static void nothing(void)
{
}

static void start_worker(void)
{
	start(work, "worker");
}

static void start_killer(void)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = ignore }, NULL);
	start(interrupt, "killer");
}

static void start_chain(void)
{
	check(!pipe(fds));
	start(close_batch, "batch");
	start(relay, "relay");
}

static void stay_on_cpu(void)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	check(!sched_setaffinity(0, sizeof(cpus), &cpus));
}

static void share_cpu(void)
{
	stay_on_cpu();
	start(spin, "spinner");
}

static void start_hog(void)
{
	stay_on_cpu();
	start(take_cpu, "hog");
}

static void fill_file(void)
{
	static char block[1 << 20];

	fds[0] = open(".", O_TMPFILE | O_WRONLY, 0600);
	for (int i = 0; i < 32; i++)
		check(write(fds[0], block, sizeof(block)) == sizeof(block));
}

static void connect_peer(void)
{
	struct sockaddr_in at = { .sin_family = AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	int listener = socket(AF_INET, SOCK_STREAM, 0);
	socklen_t len = sizeof(at);

	check(!bind(listener, &at, len) && !listen(listener, 1));
	check(!getsockname(listener, &at, &len));
	fds[0] = socket(AF_INET, SOCK_STREAM, 0);
	check(!connect(fds[0], &at, len));
	fds[1] = accept(listener, NULL, NULL);
	start(peer, "peer");
}

static DISTINCT void update_account(void)
{
	lock_table();
	pthread_mutex_unlock(&table);
}

static const struct timespec *in_us(long us)
{
	static struct timespec until;

	clock_gettime(CLOCK_REALTIME, &until);
	until.tv_sec += (until.tv_nsec + us * 1000) / 1000000000;
	until.tv_nsec = (until.tv_nsec + us * 1000) % 1000000000;
	return &until;
}

/* Gives up after 60 ms, and tries again at once: a release between tries would wake nobody. */
static DISTINCT void retry_lock(void)
{
	go_real_time();
	while (pthread_mutex_timedlock(&table, in_us(60000)))
		continue;
}

static DISTINCT void give_up(void)
{
	check(sem_timedwait(&go, in_us(SLOW_US)));
}

static DISTINCT void poll_nothing(void)
{
	check(!poll(NULL, 0, SLOW_US / 1000));
}

static DISTINCT void hang(void)
{
	check(sem_wait(&go));
}

static DISTINCT void join(void)
{
	check(!pthread_join(last_thread, NULL));
}

static DISTINCT void read_reply(void)
{
	char byte;

	check(read(fds[0], &byte, 1) == 1);
}

static DISTINCT void poll_reply(void)
{
	check(poll(&(struct pollfd){ .fd = fds[0], .events = POLLIN }, 1, -1) == 1);
}

static DISTINCT void back_off(void)
{
	check(!usleep(SLOW_US));
}

static DISTINCT void nap(void)
{
	sem_post(&go);
	check(!usleep(NAP_US));
}

static DISTINCT void compute(void)
{
	sem_post(&go);
	burn_us(2 * NAP_US);
}

static DISTINCT void commit(void)
{
	check(!fsync(fds[0]));
}

static const struct scene {
	const char	*name;
	void		(*prepare)(void);
	void		(*wait)(void);
} scenes[] = {
	{ "mutex", hold_lock, update_account },
	{ "retry", hold_lock, retry_lock },
	{ "chain", start_chain, read_reply },
	{ "sleep", share_cpu, back_off },
	{ "hog", start_hog, nap },
	{ "preempt", start_hog, compute },
	{ "timeout", nothing, give_up },
	{ "idle", nothing, poll_nothing },
	{ "join", start_worker, join },
	{ "signal", start_killer, hang },
	{ "fsync", fill_file, commit },
	{ "peer", connect_peer, read_reply },
	{ "poll", connect_peer, poll_reply },
	{}
};

/* 0 if the kernel does not count it */
static double queued_ns(int schedstat)
{
	char text[128] = "", *rest;

	if (pread(schedstat, text, sizeof(text) - 1, 0) <= 0)
		return 0;
	strtod(text, &rest);
	return strtod(rest, NULL);
}

static DISTINCT void handle_request(const struct scene *slow, int schedstat)
{
	double wall_us, cpu_us, queue_ns;

	burn_us(100);
	if (!slow)
		return;

	wall_us = clock_us(CLOCK_MONOTONIC);
	cpu_us = clock_us(CLOCK_THREAD_CPUTIME_ID);
	queue_ns = queued_ns(schedstat);
	slow->wait();
	queue_ns = queued_ns(schedstat) - queue_ns;
	cpu_us = clock_us(CLOCK_THREAD_CPUTIME_ID) - cpu_us;
	wall_us = clock_us(CLOCK_MONOTONIC) - wall_us;
	printf("%.0f %.0f %.0f %d\n", wall_us * 1e3, queue_ns, cpu_us * 1e3, other_tid);
}

int main(int argc, char **argv)
{
	int schedstat = open("/proc/thread-self/schedstat", O_RDONLY);
	const struct scene *scene = scenes;

	while (scene->name && (argc != 2 || strcmp(scene->name, argv[1])))
		scene++;
	if (!scene->name) {
		fputs("usage: wait-server SCENE, which is one of:\n", stderr);
		for (scene = scenes; scene->name; scene++)
			fprintf(stderr, "  %s\n", scene->name);
		return 2;
	}

	sem_init(&ready, 0, 0);
	sem_init(&go, 0, 0);
	burn_calibrate();
	for (int i = 1; i <= 21; i++) {
		char name[32];

		if (i == 21)
			scene->prepare();
		snprintf(name, sizeof(name), "request %d", i);
		perf_marker_begin(name);
		handle_request(i == 21 ? scene : NULL, schedstat);
		perf_marker_end();
	}
	__atomic_store_n(&stop, 1, __ATOMIC_RELAXED);
	pthread_exit(NULL);
}
