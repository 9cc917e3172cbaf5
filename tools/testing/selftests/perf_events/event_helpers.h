/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An event with a ring buffer, and clocks as integers.
 */
#ifndef PERF_EVENTS_EVENT_HELPERS_H
#define PERF_EVENTS_EVENT_HELPERS_H

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "../kselftest_harness.h"

#define MS			1000000LL
#define SEC			1000000000LL
#define BAD_POINTER		((void *)8)
#define FD_TO_CLOCKID(fd)	((clockid_t)((~(unsigned int)(fd) << 3) | 3))
#define RING_SIZE		(256 * 1024)

/* What a call failed with, or 0. */
#define ERRNO(call)		((call) < 0 ? errno : 0)

struct event {
	int				fd;
	struct perf_event_mmap_page	*page;
};

static inline __s64 now(clockid_t clock)
{
	struct timespec ts;

	if (clock_gettime(clock, &ts))
		return -errno;
	return ts.tv_sec * SEC + ts.tv_nsec;
}

static inline struct perf_event_attr software_attr(__u64 config, __u64 sample_type)
{
	return (struct perf_event_attr) {
		.size		= sizeof(struct perf_event_attr),
		.type		= PERF_TYPE_SOFTWARE,
		.config		= config,
		.sample_type	= sample_type,
		.sample_period	= 1,
		.exclude_kernel	= 1,
	};
}

static inline int open_attr(struct perf_event_attr *attr, pid_t pid, int cpu)
{
	return syscall(__NR_perf_event_open, attr, pid, cpu, -1, 0);
}

static inline int event_open(struct event *ev, struct perf_event_attr *attr, pid_t pid, int cpu)
{
	ev->fd = open_attr(attr, pid, cpu);
	if (ev->fd < 0)
		return -1;

	ev->page = mmap(NULL, getpagesize() + RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED,
			ev->fd, 0);
	return ev->page == MAP_FAILED ? -1 : 0;
}

static inline void event_close(struct event *ev)
{
	munmap(ev->page, getpagesize() + RING_SIZE);
	close(ev->fd);
}

/* The body of the next sample, valid until the next call; NULL if there is none. */
static inline void *next_sample(struct event *ev)
{
	static union {
		struct perf_event_header header;
		__u64 words[8192];
	} record;
	const __u64 *ring = (void *)ev->page + getpagesize();
	__u64 tail = ev->page->data_tail / 8;

	while (tail * 8 < __atomic_load_n(&ev->page->data_head, __ATOMIC_ACQUIRE)) {
		record.words[0] = ring[tail % (RING_SIZE / 8)];
		for (int i = 0; i < record.header.size / 8; i++)
			record.words[i] = ring[tail++ % (RING_SIZE / 8)];
		__atomic_store_n(&ev->page->data_tail, tail * 8, __ATOMIC_RELEASE);
		if (record.header.type == PERF_RECORD_SAMPLE)
			return &record.words[1];
	}

	return NULL;
}

/* Cause at least one page fault. */
static inline void fault(void)
{
	char *page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	__atomic_store_n(page, 1, __ATOMIC_RELAXED);
	munmap(page, 1);
}

static inline int pin(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	return sched_setaffinity(0, sizeof(set), &set);
}

static inline int drop_privileges(void)
{
	return getuid() ? 0 : setresuid(65534, 65534, 65534);
}

/* Open a tracepoint on the calling thread, with its fields as the raw data. */
static inline int tracepoint_open(struct event *ev, const char *name)
{
	struct perf_event_attr attr = software_attr(0, PERF_SAMPLE_RAW);
	char path[128];
	FILE *file;

	snprintf(path, sizeof(path), "/sys/kernel/tracing/events/%s/id", name);
	file = fopen(path, "r");
	if (!file)
		return -1;
	if (fscanf(file, "%llu", &attr.config) != 1)
		attr.config = ~0ULL;
	fclose(file);

	attr.type = PERF_TYPE_TRACEPOINT;
	attr.exclude_kernel = 0;
	return event_open(ev, &attr, 0, -1);
}

/* The @n-th u64 after the common fields in a sample from tracepoint_open(). */
static inline __s64 tracepoint_field(const void *sample, int n)
{
	__s64 value;

	memcpy(&value, sample + sizeof(__u32) + 8 * (n + 1), sizeof(value));
	return value;
}

#endif /* PERF_EVENTS_EVENT_HELPERS_H */
