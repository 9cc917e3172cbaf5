// SPDX-License-Identifier: GPL-2.0
/*
 * random-calls SEED COUNT: call our ioctls and devices with random arguments.
 * Prints how often each kind of call gave each errno.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define AREA		(64 * 1024)
#define NR_FDS		16
#define NR_ERRNOS	134
#define ONE_OF(...)	({ const __u64 v[] = { __VA_ARGS__ }; v[below(sizeof(v) / 8)]; })

static char *area;	/* followed by a hole */
static int fds[NR_FDS];
static void *rings[NR_FDS];

static __u64 below(__u64 limit)
{
	return ((__u64)random() << 33 ^ (__u64)random() << 16 ^ random()) % limit;
}

static __u64 number(void)
{
	return ONE_OF(0, 1, below(100), below(5000), 4095 + below(3), below(~0ULL), ~0ULL);
}

static void *pointer(void)
{
	uintptr_t start = (uintptr_t)area;

	return (void *)(uintptr_t)ONE_OF(0, 8, ~0UL - 4095, start + AREA - below(64),
					 start + below(AREA), start + below(AREA), start);
}

static int any_fd(void)
{
	return fds[below(NR_FDS)];
}

static long open_event(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = ONE_OF(PERF_COUNT_SW_MARKER, PERF_COUNT_SW_MARKER, PERF_COUNT_SW_DUMMY,
				 PERF_COUNT_SW_PAGE_FAULTS),
		.sample_period = number(),
		.sample_type = (below(PERF_SAMPLE_MAX) & ~(PERF_SAMPLE_BRANCH_STACK |
							   PERF_SAMPLE_WEIGHT)) |
			       ONE_OF(0, below(16)) << 56,
		.sample_regs_user = 1 + below(255),
		.sample_regs_intr = 1 + below(255),
		.sample_stack_user = 8 * below(8192),
		.freq = !below(8),
		.disabled = !below(8),
		.write_backward = !below(4),
		.sample_id_all = below(2),
		.use_clockid = below(2),
		.clockid = below(12),
	};
	int slot = 2 + below(NR_FDS - 2);
	int fd;

	if (below(2))
		attr.sample_type &= PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
				    PERF_SAMPLE_RAW | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
	fd = syscall(__NR_perf_event_open, &attr, 0, (int)below(3) - 1,
		     below(4) ? -1 : any_fd(), 0);
	if (fd < 0)
		return fd;

	if (rings[slot] && rings[slot] != MAP_FAILED)
		munmap(rings[slot], 4096 + AREA);
	close(fds[slot]);
	fds[slot] = fd;
	rings[slot] = mmap(NULL, 4096 + AREA, PROT_READ | (below(2) ? PROT_WRITE : 0), MAP_SHARED,
			   fd, 0);
	return 0;
}

static long inject(void)
{
	return ioctl(any_fd(), PERF_EVENT_IOC_INJECT, pointer());
}

static long control(void)
{
	__u64 period = number();

	if (below(2))
		return ioctl(any_fd(), PERF_EVENT_IOC_PERIOD, &period);
	return ioctl(any_fd(), ONE_OF(PERF_EVENT_IOC_ENABLE, PERF_EVENT_IOC_DISABLE,
				      PERF_EVENT_IOC_REFRESH, PERF_EVENT_IOC_PAUSE_OUTPUT),
		     below(2));
}

static long hwlat(void)
{
	struct perf_hwlat window = {
		.flags = below(8) ? 0 : number(),
		.duty_pct = ONE_OF(90, 90, 20 + below(90)),
		.width_ns = ONE_OF(1, 1 + below(200000), ~0ULL, PERF_HWLAT_MAX_WIDTH_NS + 1),
		.threshold_ns = number(),
		.gaps = (uintptr_t)pointer(),
		.max_gaps = number(),
	};

	return ioctl(any_fd(), PERF_EVENT_IOC_HWLAT, below(8) ? &window : pointer());
}

static long write_marker(void)
{
	return write(fds[0], pointer(), number());
}

static long map_marker(void)
{
	size_t size = number();
	void *page = mmap(NULL, size, below(8), ONE_OF(MAP_SHARED, MAP_PRIVATE), fds[0],
			  ONE_OF(0, 0, 4096));

	if (page == MAP_FAILED)
		return -1;
	mprotect(page, size, below(8));
	madvise(page, size, MADV_DONTNEED);
	return munmap(page, size);
}

static long read_steps(void)
{
	close(fds[1]);
	fds[1] = open("/dev/perf-clock", O_RDONLY | O_NONBLOCK);
	return read(fds[1], pointer(), number());
}

static long read_clock(void)
{
	return syscall(ONE_OF(__NR_clock_gettime, __NR_clock_getres),
		       ~(unsigned int)any_fd() << 3 | 3, pointer());
}

/* Texts from a few bytes to more than the limit */
static long refill(void)
{
	memset(area, 'x', AREA);
	for (int i = ONE_OF(0, 10, 1000); i > 0; i--)
		area[below(AREA)] = '\0';
	return 0;
}

#define CALL(function) { #function, function }

static const struct {
	const char *name;
	long (*function)(void);
} calls[] = {
	CALL(open_event), CALL(inject), CALL(control), CALL(hwlat), CALL(write_marker),
	CALL(map_marker), CALL(read_steps), CALL(read_clock), CALL(refill),
};

int main(int argc, char **argv)
{
	enum { NR_CALLS = sizeof(calls) / sizeof(*calls) };
	static int counts[NR_CALLS][NR_ERRNOS];

	if (argc != 3)
		return 2;

	srandom(atoi(argv[1]));
	area = mmap(NULL, AREA + 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	mprotect(area + AREA, 4096, PROT_NONE);
	memset(fds, -1, sizeof(fds));
	fds[0] = open("/dev/perf-marker", O_RDWR);

	for (int i = atoi(argv[2]); i > 0; i--) {
		int call = below(NR_CALLS);
		int error = calls[call].function() < 0 ? errno : 0;

		counts[call][error < NR_ERRNOS ? error : NR_ERRNOS - 1]++;
	}

	for (int call = 0; call < NR_CALLS; call++)
		for (int error = 0; error < NR_ERRNOS; error++)
			if (counts[call][error])
				printf("%s %s %d\n", calls[call].name,
				       error ? strerrorname_np(error) : "ok", counts[call][error]);
	return 0;
}
