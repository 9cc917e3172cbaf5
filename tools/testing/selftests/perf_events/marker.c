// SPDX-License-Identifier: GPL-2.0
/*
 * PERF_COUNT_SW_MARKER, PERF_EVENT_IOC_INJECT and /dev/perf-marker
 */
#define _GNU_SOURCE

#include <linux/perf_marker.h>
#include <sys/uio.h>

#include "event_helpers.h"

#define MARKER_ATTR	software_attr(PERF_COUNT_SW_MARKER, PERF_SAMPLE_RAW)

static const char *next_text(struct event *ev)
{
	const char *sample = next_sample(ev);

	return sample ? sample + sizeof(__u32) : "(none)";
}

#define EXPECT_TEXT(text, ev)	EXPECT_EQ(0, strcmp(text, next_text(ev)))

static const char *text_of_length(size_t len)
{
	static char text[2 * PERF_MARKER_MAX_SIZE];

	memset(text, 'x', len);
	text[len] = '\0';
	return text;
}

FIXTURE(marker) {
	struct event ev;
	int dev;
};

FIXTURE_SETUP(marker)
{
	struct perf_event_attr attr = MARKER_ATTR;

	ASSERT_EQ(0, event_open(&self->ev, &attr, 0, -1));
	self->dev = open("/dev/perf-marker", O_RDWR);
	ASSERT_LE(0, self->dev);
}

FIXTURE_TEARDOWN(marker)
{
	close(self->dev);
	event_close(&self->ev);
}

TEST_F(marker, inject_goes_to_one_event_and_the_device_to_all)
{
	struct perf_event_attr attr = MARKER_ATTR;
	struct event other;

	ASSERT_EQ(0, event_open(&other, &attr, 0, -1));
	EXPECT_EQ(0, ioctl(self->ev.fd, PERF_EVENT_IOC_INJECT, "one"));
	EXPECT_EQ(0, ioctl(self->ev.fd, PERF_EVENT_IOC_INJECT, NULL));
	EXPECT_EQ(4, write(self->dev, "all\n", 4));
	EXPECT_EQ(0, ioctl(self->dev, PERF_EVENT_IOC_INJECT, "again"));

	EXPECT_TEXT("one", &self->ev);
	EXPECT_TEXT("", &self->ev);
	EXPECT_TEXT("all\n", &self->ev);
	EXPECT_TEXT("again", &self->ev);
	EXPECT_TEXT("(none)", &self->ev);
	EXPECT_TEXT("all\n", &other);
	EXPECT_TEXT("again", &other);
	EXPECT_TEXT("(none)", &other);
}

TEST_F(marker, one_writev_is_one_marker)
{
	struct iovec iov[] = { { "ab", 2 }, { "cd", 2 } };

	EXPECT_EQ(4, writev(self->dev, iov, 2));
	EXPECT_TEXT("abcd", &self->ev);
}

TEST_F(marker, every_length_arrives_whole)
{
	for (int len = 1; len < PERF_MARKER_MAX_SIZE; len++) {
		const char *text = text_of_length(len);

		ASSERT_EQ(0, ioctl(self->ev.fd, PERF_EVENT_IOC_INJECT, text));
		ASSERT_EQ(len, write(self->dev, text, len));
		ASSERT_EQ(len + 1, write(self->dev, text, len + 1));
		for (int i = 0; i < 3; i++)
			ASSERT_EQ(0, strcmp(text, next_text(&self->ev)));
	}
}

TEST_F(marker, text_is_refused_rather_than_cut)
{
	const char *text = text_of_length(PERF_MARKER_MAX_SIZE);

	EXPECT_EQ(EMSGSIZE, ERRNO(ioctl(self->ev.fd, PERF_EVENT_IOC_INJECT, text)));
	EXPECT_EQ(EMSGSIZE, ERRNO(ioctl(self->dev, PERF_EVENT_IOC_INJECT, text)));
	EXPECT_EQ(EMSGSIZE, ERRNO(write(self->dev, text, PERF_MARKER_MAX_SIZE)));
	EXPECT_EQ(EMSGSIZE, ERRNO(write(self->dev, text, PERF_MARKER_MAX_SIZE + 1)));
	EXPECT_EQ(EINVAL, ERRNO(write(self->dev, "a\0b", 3)));
	EXPECT_TEXT("(none)", &self->ev);
}

TEST_F(marker, bad_pointers)
{
	long page = getpagesize();
	char *map = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			 -1, 0);

	EXPECT_EQ(EFAULT, ERRNO(ioctl(self->ev.fd, PERF_EVENT_IOC_INJECT, BAD_POINTER)));
	EXPECT_EQ(EFAULT, ERRNO(ioctl(self->dev, PERF_EVENT_IOC_INJECT, BAD_POINTER)));
	EXPECT_EQ(EFAULT, ERRNO(syscall(__NR_write, self->dev, BAD_POINTER, 4)));

	/* A string that runs off its page, and one that ends with it */
	memset(map, 'x', page);
	munmap(map + page, page);
	EXPECT_EQ(EFAULT, ERRNO(ioctl(self->dev, PERF_EVENT_IOC_INJECT, map + page - 3)));
	EXPECT_EQ(EFAULT, ERRNO(write(self->dev, map + page - 3, 4)));
	map[page - 1] = '\0';
	EXPECT_EQ(0, ioctl(self->dev, PERF_EVENT_IOC_INJECT, map + page - 3));
	EXPECT_TEXT("xx", &self->ev);
}

TEST_F(marker, wrong_kind_of_event_or_ioctl)
{
	struct perf_event_attr attr = software_attr(PERF_COUNT_SW_DUMMY, 0);

	EXPECT_EQ(EINVAL, ERRNO(ioctl(open_attr(&attr, 0, -1), PERF_EVENT_IOC_INJECT, "x")));
	EXPECT_EQ(ENOTTY, ERRNO(ioctl(self->dev, PERF_EVENT_IOC_ENABLE, 0)));
}

TEST_F(marker, a_reader_cannot_inject)
{
	int fd = open("/dev/perf-marker", O_RDONLY);

	EXPECT_EQ(EBADF, ERRNO(ioctl(fd, PERF_EVENT_IOC_INJECT, "x")));
	EXPECT_TEXT("(none)", &self->ev);
}

TEST_F(marker, a_disabled_event_takes_nothing)
{
	ASSERT_EQ(0, ioctl(self->ev.fd, PERF_EVENT_IOC_DISABLE, 0));
	EXPECT_EQ(ESRCH, ERRNO(ioctl(self->ev.fd, PERF_EVENT_IOC_INJECT, "x")));
	EXPECT_EQ(1, write(self->dev, "x", 1));
	EXPECT_TEXT("(none)", &self->ev);
}

TEST_F(marker, an_unwatched_process_is_not_seen)
{
	int status;

	if (!fork())
		_exit(write(self->dev, "x", 1) != 1 ||
		      ERRNO(ioctl(self->ev.fd, PERF_EVENT_IOC_INJECT, "x")) != ESRCH);
	wait(&status);
	EXPECT_EQ(0, status);
	EXPECT_TEXT("(none)", &self->ev);
}

TEST(children_inherit_and_need_no_privilege)
{
	struct perf_event_attr attr = MARKER_ATTR;
	struct event ev;
	int status;

	attr.inherit = 1;
	ASSERT_EQ(0, pin(sched_getcpu()));
	ASSERT_EQ(0, event_open(&ev, &attr, 0, sched_getcpu()));
	if (!fork())
		_exit(drop_privileges() ||
		      write(open("/dev/perf-marker", O_WRONLY), "dev", 3) != 3 ||
		      ioctl(ev.fd, PERF_EVENT_IOC_INJECT, "fd"));
	wait(&status);
	EXPECT_EQ(0, status);
	EXPECT_TEXT("dev", &ev);
	EXPECT_TEXT("fd", &ev);
	EXPECT_TEXT("(none)", &ev);
}

TEST(a_bound_event_takes_markers_only_on_its_cpu)
{
	struct perf_event_attr attr = MARKER_ATTR;
	struct event ev;

	if (pin(0) || pin(1))
		SKIP(return, "needs CPUs 0 and 1");
	ASSERT_EQ(0, event_open(&ev, &attr, 0, 0));
	EXPECT_EQ(EXDEV, ERRNO(ioctl(ev.fd, PERF_EVENT_IOC_INJECT, "on 1")));
	ASSERT_EQ(0, pin(0));
	EXPECT_EQ(0, ioctl(ev.fd, PERF_EVENT_IOC_INJECT, "on 0"));
	EXPECT_TEXT("on 0", &ev);
}

TEST(none_is_sampled_away)
{
	struct perf_event_attr attr = MARKER_ATTR;
	__u64 period = 2, samples = 0;
	struct { __u64 count, lost; } total;
	struct event ev;

	attr.freq = 1;
	EXPECT_EQ(EINVAL, ERRNO(open_attr(&attr, 0, -1)));

	attr.freq = 0;
	attr.sample_period = 1000;
	attr.read_format = PERF_FORMAT_LOST;
	ASSERT_EQ(0, event_open(&ev, &attr, 0, -1));
	EXPECT_EQ(EINVAL, ERRNO(ioctl(ev.fd, PERF_EVENT_IOC_PERIOD, &period)));

	for (int i = 0; i < 30000; i++)
		ASSERT_EQ(0, ioctl(ev.fd, PERF_EVENT_IOC_INJECT, "x"));
	while (next_sample(&ev))
		samples++;
	ASSERT_EQ(sizeof(total), read(ev.fd, &total, sizeof(total)));
	EXPECT_EQ(30000, total.count);
	EXPECT_LT(0, total.lost);
	EXPECT_EQ(30000, samples + total.lost);
}

TEST(the_sample_describes_the_writer)
{
	struct perf_event_attr attr = MARKER_ATTR;
	__s64 before = now(CLOCK_MONOTONIC);
	struct event ev;
	__u64 id;
	struct {
		__u64 identifier, ip;
		__u32 pid, tid;
		__u64 time, id;
		__u32 cpu, reserved;
		__u64 period;
		__u32 size;
		char text[4];
	} *sample;

	attr.sample_type |= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			    PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_CPU |
			    PERF_SAMPLE_PERIOD;
	attr.use_clockid = 1;
	attr.clockid = CLOCK_MONOTONIC;
	ASSERT_EQ(0, pin(sched_getcpu()));
	ASSERT_EQ(0, event_open(&ev, &attr, 0, -1));
	ASSERT_EQ(0, ioctl(ev.fd, PERF_EVENT_IOC_ID, &id));
	ASSERT_EQ(0, ioctl(ev.fd, PERF_EVENT_IOC_INJECT, "abc"));

	sample = next_sample(&ev);
	ASSERT_NE(NULL, sample);
	EXPECT_EQ(id, sample->identifier);
	EXPECT_EQ(id, sample->id);
	EXPECT_EQ(0, msync((void *)(uintptr_t)(sample->ip & -getpagesize()), 1, MS_ASYNC));
	EXPECT_EQ(getpid(), sample->pid);
	EXPECT_EQ(getpid(), sample->tid);
	EXPECT_LE(before, sample->time);
	EXPECT_LE(sample->time, now(CLOCK_MONOTONIC));
	EXPECT_EQ(sched_getcpu(), sample->cpu);
	EXPECT_EQ(1, sample->period);
	EXPECT_EQ(4, sample->size);
	EXPECT_STREQ("abc", sample->text);
}

/* The kernel has a short cut for simple events, which wakeup_events rules out. */
TEST(both_output_paths_write_the_same)
{
	struct perf_event_attr attr = MARKER_ATTR;
	int dev = open("/dev/perf-marker", O_WRONLY);
	struct event quick, full;
	__u64 copy[64];

	attr.sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD;
	ASSERT_EQ(0, event_open(&quick, &attr, 0, -1));
	attr.wakeup_events = 1000;
	ASSERT_EQ(0, event_open(&full, &attr, 0, -1));

	for (int i = 0; i < 3000; i++) {
		const struct perf_event_header *header;

		ASSERT_EQ(0, ioctl(dev, PERF_EVENT_IOC_INJECT, text_of_length(i % 300)));
		header = next_sample(&quick) - sizeof(*header);
		memcpy(copy, header, header->size);
		header = next_sample(&full) - sizeof(*header);
		ASSERT_EQ(0, memcmp(copy, header, header->size));
	}
}

TEST(the_page_says_whether_anyone_listens)
{
	struct perf_event_attr attr = MARKER_ATTR;
	int dev = open("/dev/perf-marker", O_RDONLY), fd;
	struct perf_marker_page *page = mmap(NULL, 1, PROT_READ, MAP_SHARED, dev, 0);

	ASSERT_NE(MAP_FAILED, page);
	if (page->listening)
		SKIP(return, "someone else is recording markers");

	fd = open_attr(&attr, 0, -1);
	EXPECT_NE(0, __atomic_load_n(&page->listening, __ATOMIC_RELAXED));
	close(fd);
	EXPECT_EQ(0, __atomic_load_n(&page->listening, __ATOMIC_RELAXED));
}

TEST(the_page_says_whether_all_listeners_share_memory)
{
	struct perf_event_attr attr = MARKER_ATTR;
	int dev = open("/dev/perf-marker", O_RDONLY), shared, plain;
	struct perf_marker_page *page = mmap(NULL, 1, PROT_READ, MAP_SHARED, dev, 0);

	ASSERT_NE(MAP_FAILED, page);
	if (page->listening)
		SKIP(return, "someone else is recording markers");

	plain = open_attr(&attr, 0, -1);
	attr.config2 = PERF_MARKER_ATTR_SHARED;
	shared = open_attr(&attr, 0, -1);
	EXPECT_EQ(1, __atomic_load_n(&page->listening, __ATOMIC_RELAXED));
	close(plain);
	EXPECT_EQ(PERF_MARKER_LISTENING_SHARED,
		  __atomic_load_n(&page->listening, __ATOMIC_RELAXED));
	close(shared);
	EXPECT_EQ(0, __atomic_load_n(&page->listening, __ATOMIC_RELAXED));
}

TEST_F(marker, the_page_is_read_only)
{
	long size = getpagesize();
	void *page = mmap(NULL, size, PROT_READ, MAP_SHARED, self->dev, 0);

	ASSERT_NE(MAP_FAILED, page);
	EXPECT_EQ(EACCES, ERRNO(mprotect(page, size, PROT_READ | PROT_WRITE)));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, size, PROT_WRITE, MAP_SHARED, self->dev, 0));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, 2 * size, PROT_READ, MAP_SHARED, self->dev, 0));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, size, PROT_READ, MAP_SHARED, self->dev, size));
}

TEST_HARNESS_MAIN
