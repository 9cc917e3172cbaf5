// SPDX-License-Identifier: GPL-2.0
/*
 * usage: small-jit [tsc]
 *
 * Compiles two functions for x86-64, one after the other at the same address,
 * and describes them in a jitdump. Only the right timestamps tell them apart.
 * A marker says when the second replaces the first.
 */
#include <elf.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <linux/types.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>
#include <perf/perf_marker.h>

#define JITDUMP_MAGIC		0x4a695444
#define JITDUMP_ARCH_TIMESTAMP	1
#define JIT_CODE_LOAD		0
#define RUN_NS			150000000

struct dump_header {
	__u32 magic, version, size, machine, padding, pid;
	__u64 timestamp, flags;
};

struct code_load {
	__u32 type, size;
	__u64 timestamp;
	__u32 pid, tid;
	__u64 vma, address, code_size, index;
	char name[16];
	unsigned char code[16];
};

static bool use_tsc;

static __u64 clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static __u64 timestamp(void)
{
	return use_tsc ? __rdtsc() : clock_ns(CLOCK_MONOTONIC);
}

static int compile_and_run(int dump_fd, void *page, const char *name, int index)
{
	struct code_load load = {
		.type = JIT_CODE_LOAD,
		.size = sizeof(load),
		.timestamp = timestamp(),
		.pid = getpid(),
		.tid = getpid(),
		.vma = (uintptr_t)page,
		.address = (uintptr_t)page,
		.code_size = sizeof(load.code),
		.index = index,
		/* 1: dec %rdi; jnz 1b; ret */
		.code = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3, index },
	};
	__u64 end_ns;

	snprintf(load.name, sizeof(load.name), "%s", name);
	memcpy(page, load.code, sizeof(load.code));
	if (write(dump_fd, &load, sizeof(load)) != sizeof(load))
		return -1;

	/* Leaves room for the error of a clock that is not exact. */
	usleep(50000);
	perf_marker(name);
	end_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + RUN_NS;
	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
		((void (*)(long))page)(1000000);
	usleep(50000);
	return 0;
}

int main(int argc, char **argv)
{
	struct dump_header header = {
		.magic = JITDUMP_MAGIC,
		.version = 1,
		.size = sizeof(header),
		.machine = EM_X86_64,
		.pid = getpid(),
	};
	void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[32];
	int fd;

	use_tsc = argc > 1 && !strcmp(argv[1], "tsc");
	header.flags = use_tsc ? JITDUMP_ARCH_TIMESTAMP : 0;
	header.timestamp = timestamp();

	snprintf(path, sizeof(path), "jit-%d.dump", getpid());
	fd = open(path, O_RDWR | O_CREAT | O_TRUNC, 0644);
	if (page == MAP_FAILED || write(fd, &header, sizeof(header)) != sizeof(header))
		return 1;
	/* This is how perf learns of the file. */
	if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0) == MAP_FAILED)
		return 1;

	return compile_and_run(fd, page, "first_code", 1) ||
	       compile_and_run(fd, page, "second_code", 2);
}
