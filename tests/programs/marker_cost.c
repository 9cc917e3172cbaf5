// SPDX-License-Identifier: GPL-2.0
/*
 * marker_cost WAY: print the nanoseconds that one call takes, which under
 * "scripts/vm --icount" are instructions.
 *
 * The figure is the best of many short batches less an empty loop, so it leaves
 * out timer ticks and the recorder's turns on the CPU, for every way alike.
 */
#define _GNU_SOURCE
#include <err.h>
#include <perf/perf_marker.h>
#include <sys/syscall.h>
#include <time.h>

#define TEXT		"request 12345 begins"
#define TRACEFS		"/sys/kernel/tracing/"
#define BATCHES		40
#define CALLS		100

/* From <linux/user_events.h>, which Debian 12 does not have */
struct user_reg {
	uint32_t size;
	uint8_t enable_bit;
	uint8_t enable_size;
	uint16_t flags;
	uint64_t enable_addr;
	uint64_t name_args;
	uint32_t write_index;
} __attribute__((packed));

#define DIAG_IOCSREG		_IOWR('*', 0, struct user_reg *)
#define USER_EVENT_REG_PERSIST	1

static uint32_t user_event_enabled;
static struct {
	uint32_t index;
	char text[sizeof(TEXT)];
} __attribute__((packed)) user_event = { .text = TEXT };

static int fd;

static int64_t now_ns(void)
{
	struct timespec ts;

	clock_gettime(CLOCK_MONOTONIC, &ts);
	return ts.tv_sec * 1000000000LL + ts.tv_nsec;
}

#define BATCH(name, call)					\
static int64_t batch_##name(void)				\
{								\
	const int64_t start = now_ns();				\
								\
	for (int i = 0; i < CALLS; i++) {			\
		call;						\
		__asm__ __volatile__("" : : "r" (i) : "memory");\
	}							\
	return now_ns() - start;				\
}

static inline void put(const void *data, size_t len)
{
	if (write(fd, data, len) < 0)
		err(1, "write");
}

static inline void put_user_event(void)
{
	if (user_event_enabled)
		put(&user_event, sizeof(user_event));
}

BATCH(empty, (void)0)
BATCH(marker, perf_marker(TEXT))
BATCH(markerf, perf_markerf("request %d begins", 12345))
BATCH(begin, perf_marker_begin(TEXT))
BATCH(end, perf_marker_end())
BATCH(counter, perf_marker_counter("queue", 12345))
BATCH(write, put(TEXT, sizeof(TEXT) - 1))
BATCH(user_event, put_user_event())
BATCH(getppid, getppid())

static const struct way {
	const char *name;
	int64_t (*batch)(void);
	const char *path;
} ways[] = {
	{ "perf_marker", batch_marker, NULL },
	{ "perf_markerf", batch_markerf, NULL },
	{ "perf_marker_begin", batch_begin, NULL },
	{ "perf_marker_end", batch_end, NULL },
	{ "perf_marker_counter", batch_counter, NULL },
	{ "write", batch_write, "/dev/perf-marker" },
	{ "trace_marker", batch_write, TRACEFS "trace_marker" },
	{ "user_events", batch_user_event, TRACEFS "user_events_data" },
	{ "getppid", batch_getppid, NULL },
};

/* It persists, so that perf can be given its name once this run is over. */
static void register_user_event(void)
{
	char format[64];
	struct user_reg reg = {
		.size = sizeof(reg),
		.enable_size = sizeof(user_event_enabled),
		.flags = USER_EVENT_REG_PERSIST,
		.enable_addr = (uintptr_t)&user_event_enabled,
		.name_args = (uintptr_t)format,
	};

	snprintf(format, sizeof(format), "marker char[%zu] text", sizeof(TEXT));
	if (ioctl(fd, DIAG_IOCSREG, &reg))
		err(1, "registering the user event");
	user_event.index = reg.write_index;
}

static int64_t best_of(int64_t (*batch)(void))
{
	int64_t best = INT64_MAX;

	for (int i = 0; i < BATCHES; i++) {
		const int64_t took = batch();

		if (took < best)
			best = took;
	}
	return best;
}

int main(int argc, char **argv)
{
	for (const struct way *way = ways; argc == 2 && way < (&ways)[1]; way++) {
		if (strcmp(argv[1], way->name))
			continue;

		fd = way->path ? open(way->path, O_WRONLY) : 0;
		if (fd < 0)
			err(1, "%s", way->path);
		if (way->batch == batch_user_event)
			register_user_event();

		printf("%.0f\n", (double)(best_of(way->batch) - best_of(batch_empty)) / CALLS);
		return 0;
	}
	errx(2, "usage: marker_cost WAY");
}
