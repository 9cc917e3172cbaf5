// SPDX-License-Identifier: GPL-2.0
/*
 * usage: latency_queue
 *
 * Have many callers wait for a window on CPU 1, and take that CPU offline.
 * Print how many were served, and how many were told that they had been moved.
 */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CALLERS	100

static int event_fd, calling;

static void *caller(void *result)
{
	struct perf_hwlat window = { .width_ns = PERF_HWLAT_MAX_WIDTH_NS };

	__atomic_add_fetch(&calling, 1, __ATOMIC_RELAXED);
	*(int *)result = ioctl(event_fd, PERF_EVENT_IOC_HWLAT, &window) ? errno : 0;
	return NULL;
}

int main(void)
{
	struct perf_event_attr attr = {
		.size	= sizeof(attr),
		.type	= PERF_TYPE_SOFTWARE,
		.config	= PERF_COUNT_SW_DUMMY,
	};
	int online = open("/sys/devices/system/cpu/cpu1/online", O_WRONLY);
	int results[CALLERS], served = 0, moved = 0;
	pthread_t threads[CALLERS];
	pthread_attr_t on_cpu1;
	cpu_set_t cpus = {};

	event_fd = syscall(SYS_perf_event_open, &attr, -1, 1, -1, 0);
	CPU_SET(1, &cpus);
	pthread_attr_init(&on_cpu1);
	pthread_attr_setaffinity_np(&on_cpu1, sizeof(cpus), &cpus);
	for (int i = 0; i < CALLERS; i++) {
		if (pthread_create(&threads[i], &on_cpu1, caller, &results[i]))
			errx(1, "cannot start a thread");
	}
	while (__atomic_load_n(&calling, __ATOMIC_RELAXED) < CALLERS)
		usleep(1000);

	if (write(online, "0", 1) != 1)
		err(1, "offline");
	for (int i = 0; i < CALLERS; i++) {
		pthread_join(threads[i], NULL);
		served += !results[i];
		moved += results[i] == EXDEV;
	}
	printf("%d %d\n", served, moved);
	return write(online, "1", 1) != 1;
}
