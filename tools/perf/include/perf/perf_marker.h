/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Put text, spans and counters into the profile that "perf record --markers"
 * is taking, on any kernel.  C99 or C++, and nothing to link.  See perf-mark(1).
 *
 *	perf_marker_begin("request");
 *	perf_markerf("cache miss: %s", key);
 *	perf_marker_counter("queue", depth);
 *	perf_marker_end();
 *
 * Each call returns 0, also when nobody listens, or else a negative error
 * number.  None blocks or changes errno.  Text of more than PERF_MARKER_MAX_LEN
 * bytes is recorded cut, ending in "...", so that a span still has both its
 * ends, and gives -EMSGSIZE.
 *
 * All may be called from any thread and after fork(), and all but
 * perf_markerf() from a signal handler.  For that, a library that dlopen() loads
 * needs -ftls-model=initial-exec, as with any thread-local variable.
 *
 * The first call opens a memfd, and /dev/perf-marker if there is one, both
 * close-on-exec, once for the program and once for each shared library.  The
 * program may close or reuse the descriptors.
 *
 * Names with a double underscore are private to this file and to perf, which
 * defines PERF_MARKER__LAYOUT_ONLY.
 */
#ifndef PERF_PERF_MARKER_H
#define PERF_PERF_MARKER_H

#include <stdint.h>

#define PERF_MARKER_MAX_LEN	4095

/*
 * The shared memory is a memfd: a struct perf_marker__control, then the rings.
 * It is laid out alike for 32 and 64 bits.
 *
 * A ring has one writer at a time, which never waits for a reader, and readers
 * keep their places to themselves.  So any number may read, and may die.  A ring
 * is a table and then segments, which are filled with entries one at a time.
 * The oldest is filled again once it has been read or all are in use, so a ring
 * takes memory as it is needed.  A reader copies from a segment, and then checks
 * that its serial has not changed.
 *
 * A process offers its memfd to each recorder that has a socket in
 * PERF_MARKER__DIR or named in the environment; one that starts later finds it
 * in /proc.  The writer holds a flock() on it, and each recorder a read lock,
 * by which either side learns that the other is gone.
 *
 * Neither side trusts the other: a process of the same user may get the memfd
 * without the right to debug the writer.  So the writer takes no address, index
 * or descriptor from it.
 */
#define PERF_MARKER__NAME		"perf-marker"
#define PERF_MARKER__DIR		"/dev/shm"
#define PERF_MARKER__ENV		"PERF_MARKER_SOCKET"
#define PERF_MARKER__MAGIC		0x316b726dU
#define PERF_MARKER__CONTROL_SIZE	(256U << 10)
#define PERF_MARKER__RINGS		4088U
#define PERF_MARKER__RING_SIZE		(16U << 20)
#define PERF_MARKER__SEGMENT_SIZE	(32U << 10)
#define PERF_MARKER__SEGMENTS		511U

#define PERF_MARKER__RING_AT(ring) \
	(PERF_MARKER__CONTROL_SIZE + (uint64_t)(ring) * PERF_MARKER__RING_SIZE)
#define PERF_MARKER__SEGMENT_AT(index)	(((index) + 1) * PERF_MARKER__SEGMENT_SIZE)

/* A head names the segment that is being filled, and how many bytes it has. */
#define PERF_MARKER__SERIAL(head)	((uint32_t)((head) >> 32))
#define PERF_MARKER__INDEX(head)	((uint32_t)((head) >> 16) & 0x1ff)
#define PERF_MARKER__USED(head)		((uint32_t)(head) & 0xffff)

/* Its text follows, without a NUL, padded to 8 bytes. */
struct perf_marker__entry {
	uint64_t time_ns;	/* the writer's CLOCK_MONOTONIC */
	uint64_t ip;
	uint32_t tid;		/* in the writer's namespace */
	uint16_t cpu;
	uint16_t len;
};

#define PERF_MARKER__ENTRY_SIZE(len) \
	((uint32_t)(sizeof(struct perf_marker__entry) + (len) + 7) & ~7U)

/*
 * A @len that stands for no marker and no text.  A thread in another pid namespace
 * may be gone before the recorder can look up its id.  So it first sets its name
 * to what it is, between @time_ns and the time in @ip, and the kernel reports that.
 */
#define PERF_MARKER__HELLO	0x8000

/* A row of a ring's table */
struct perf_marker__segment {
	uint32_t serial;	/* counts from 1 */
	uint32_t used;		/* this and @full_ns are set when the head moves on */
	uint64_t full_ns;
	uint64_t first;		/* how many markers the ring had before this segment's */
};

/* A cache line for each ring */
struct perf_marker__slot {
	uint64_t head;
	uint32_t takeovers;
	uint32_t reached;	/* the serial that a sole reader has come to, or 0 */
	uint32_t padding[12];
};

struct perf_marker__control {
	struct perf_marker__slot slots[PERF_MARKER__RINGS];
	uint32_t magic;
	uint32_t pid;		/* in the writer's namespace */
	uint32_t nr_rings;
	uint32_t dropped;	/* markers for which no ring could be had */
	uint32_t offers;	/* that no recorder has answered yet */
	uint32_t beat;		/* recorders keep changing it */
	uint32_t foreign;	/* a recorder is in another pid namespace */
	uint32_t searched;	/* the writer has made its first offers, if any */
	char time_offsets[416];	/* the text of /proc/self/timens_offsets */
	uint32_t padding[15];
	uint32_t listening;	/* last, so that the kernel's word can be mapped next to it */
};

#ifndef PERF_MARKER__LAYOUT_ONLY

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>
#ifndef SO_PEERCRED
#include <asm/socket.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* PERF_EVENT_IOC_INJECT, which the installed kernel headers may not have */
#define PERF_MARKER__INJECT	_IO('$', 0xE0)
/* PERF_MARKER_LISTENING_SHARED, likewise */
#define PERF_MARKER__ALL_SHARE	2

/* Under -std=c99 the C library hides the names below. */
#ifdef O_CLOEXEC
#define PERF_MARKER__CLOEXEC	O_CLOEXEC
#else
#define PERF_MARKER__CLOEXEC	__O_CLOEXEC
#endif

#if defined(MAP_ANONYMOUS)
#define PERF_MARKER__ANONYMOUS	MAP_ANONYMOUS
#elif defined(__MAP_ANONYMOUS)
#define PERF_MARKER__ANONYMOUS	__MAP_ANONYMOUS
#else
#define PERF_MARKER__ANONYMOUS	0x20
#endif

#define PERF_MARKER__DONTFORK		10	/* MADV_* */
#define PERF_MARKER__DONTDUMP		16
#define PERF_MARKER__WIPEONFORK		18
#define PERF_MARKER__DUPFD_CLOEXEC	1030	/* F_* */
#define PERF_MARKER__ADD_SEALS		1033
#define PERF_MARKER__SEALS		0x3	/* F_SEAL_SEAL | F_SEAL_SHRINK */
#define PERF_MARKER__MFD_FLAGS		0x3	/* MFD_CLOEXEC | MFD_ALLOW_SEALING */
#define PERF_MARKER__MFD_NOEXEC		0x8
#define PERF_MARKER__LOCK_SH_NB		0x5
#define PERF_MARKER__GET_DUMPABLE	3	/* PR_* */
#define PERF_MARKER__SET_NAME		15
#define PERF_MARKER__GET_NAME		16
#define PERF_MARKER__DT_SOCK		12

int perf_marker__madvise(void *addr, size_t len, int advice) __asm__("madvise");
long perf_marker__syscall(long number, ...) __asm__("syscall");
int perf_marker__getcpu(void) __asm__("sched_getcpu");
#ifndef CLOCK_MONOTONIC
int perf_marker__gettime(int clock, void *now) __asm__("clock_gettime");
#endif

#define PERF_MARKER__INLINE	static inline __attribute__((__always_inline__, __unused__))
#define PERF_MARKER__OUTLINE	static __attribute__((__noinline__, __unused__))
#define PERF_MARKER__COLD	static __attribute__((__cold__, __unused__))
/* Weak, so that all source files share one. */
#define PERF_MARKER__SHARED	__attribute__((__weak__, __visibility__("hidden")))

#define PERF_MARKER__LOAD(p)		__atomic_load_n(p, __ATOMIC_ACQUIRE)
#define PERF_MARKER__PEEK(p)		__atomic_load_n(p, __ATOMIC_RELAXED)
#define PERF_MARKER__STORE(p, value)	__atomic_store_n(p, value, __ATOMIC_RELEASE)
#define PERF_MARKER__BARRIER()		__atomic_signal_fence(__ATOMIC_SEQ_CST)

/* There are no locks: threads and signal handlers race, and the loser tidies up. */
#define PERF_MARKER__PUBLISH(p, old, value) \
	__sync_bool_compare_and_swap(p, old, value)

#define PERF_MARKER__PAGE	(64U << 10)	/* a multiple of any page size */
#define PERF_MARKER__MAX_RINGS	(sizeof(long) > 4 ? PERF_MARKER__RINGS : 63)
#define PERF_MARKER__KEEP_NS	5000000000ULL	/* for readers that do not say where they are */
#define PERF_MARKER__CHECK_NS	500000000ULL	/* how soon a dead one is noticed */
#define PERF_MARKER__PROBES	8U
#define PERF_MARKER__DEPTH	16U

/* The writer's side of a ring */
struct perf_marker__ring {
	struct perf_marker__slot *slot;
	char *memory;
	uint64_t head;
	uint64_t written;
	struct perf_marker__ring *nested;	/* for a signal handler that finds this one busy */
	uint32_t tid;		/* its owner; when that has ended, another thread takes over */
	uint32_t busy;
	uint32_t nr_segments;
} __attribute__((__aligned__(64)));

/* What a process keeps to itself.  Any kind of fork zeroes it. */
struct perf_marker__private {
	struct perf_marker__ring rings[PERF_MARKER__RINGS];
	uint64_t check_ns;
	uint32_t beat;
	uint32_t nr_rings;
	uint32_t next_probe;
	uint32_t spare_probes;
	size_t pid_len;
	char pid[8];		/* "1234|": getpid() is a system call */
};

/* The memfd.  A child needs this, to close it. */
struct perf_marker__file {
	uint64_t inode;
	uint64_t device;
	int fd;
	uint32_t held;
	uint32_t users;
};

/* Four mappings in a row.  One that cannot be had reads as zeroes. */
struct perf_marker__process {
	struct perf_marker__private own;
	char padding[PERF_MARKER__CONTROL_SIZE - sizeof(struct perf_marker__private)];
	struct perf_marker__control control;
	uint32_t kernel[PERF_MARKER__PAGE / sizeof(uint32_t)];
	struct perf_marker__file file;
};

struct perf_marker__state {
	/* At a process's two listening words, or at @unopened */
	const uint32_t *listening;
	int fd;
	int fork_handled;
	/* Sends the first call down the slow path */
	uint32_t unopened[2];
};

struct perf_marker__thread {
	struct perf_marker__ring *ring;
	/* Begins are counted, so that an end can name the one that it closes. */
	uint32_t begins;
	uint32_t top;
	uint32_t open[PERF_MARKER__DEPTH];
};

extern struct perf_marker__state perf_marker__v2;
PERF_MARKER__SHARED struct perf_marker__state perf_marker__v2 = {
	perf_marker__v2.unopened, -1, 0, { 1, 0 }
};

/* Not initial-exec: dlopen() has room for only a kilobyte or so of libraries that use that. */
extern __thread struct perf_marker__thread perf_marker__self_v2;
PERF_MARKER__SHARED __thread struct perf_marker__thread perf_marker__self_v2;

/* All that a marker costs while nobody listens. */
PERF_MARKER__INLINE int perf_marker__idle(const uint32_t *listening)
{
	return __builtin_expect(!(PERF_MARKER__PEEK(listening) | PERF_MARKER__PEEK(listening + 1)),
				1) != 0;
}

PERF_MARKER__INLINE struct perf_marker__process *perf_marker__owner(const uint32_t *listening)
{
	return (struct perf_marker__process *)
		((uintptr_t)listening - offsetof(struct perf_marker__process, control.listening));
}

PERF_MARKER__INLINE uint64_t perf_marker__now(void)
{
#ifdef CLOCK_MONOTONIC
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
#else
	struct { clock_t tv_sec, tv_nsec; } now;	/* as wide as that symbol's */

	perf_marker__gettime(1, &now);
#endif
	return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

/* Write @value so that it ends at @end.  Returns its start. */
PERF_MARKER__INLINE char *perf_marker__decimal(char *end, int64_t value)
{
	uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;

	do {
		*--end = (char)('0' + rest % 10);
		rest /= 10;
	} while (rest);

	if (value < 0)
		*--end = '-';
	return end;
}

/* The kernel's way */

/*
 * An ioctl and not a write, which would put the text into whatever file the
 * program has since opened under this number.  Made in line where possible: the
 * C library's wrapper has no frame, and would hide the caller from call chains.
 */
PERF_MARKER__INLINE int perf_marker__inject(int fd, const char *text)
{
#if defined(__x86_64__) && defined(__LP64__)
	long ret = 16;	/* __NR_ioctl */

	__asm__ __volatile__("syscall"
			     : "+a" (ret) : "D" (fd), "S" (PERF_MARKER__INJECT), "d" (text)
			     : "rcx", "r11", "memory");
	return (int)ret;
#elif defined(__aarch64__) && defined(__LP64__)
	long ret;

	__asm__ __volatile__("mov w0, %w1; mov x1, %2; mov x2, %3; mov x8, #29; svc #0; mov %0, x0"
			     : "=r" (ret) : "r" (fd), "r" ((long)PERF_MARKER__INJECT), "r" (text)
			     : "x0", "x1", "x2", "x8", "memory");
	return (int)ret;
#else
	const int saved_errno = errno;
	const int ret = ioctl(fd, PERF_MARKER__INJECT, text) < 0 ? -errno : 0;

	errno = saved_errno;
	return ret;
#endif
}

/* Stays off 0, 1 and 2, or a program started without stdout would print into ours. */
PERF_MARKER__COLD int perf_marker__above_stdio(int low)
{
	int fd;

	if (low < 0 || low > STDERR_FILENO)
		return low < 0 ? -errno : low;

	fd = fcntl(low, PERF_MARKER__DUPFD_CLOEXEC, STDERR_FILENO + 1);
	close(low);
	return fd < 0 ? -EMFILE : fd;
}

/* The device, opened unless our descriptor still is.  A stale one is not ours to close. */
PERF_MARKER__COLD int perf_marker__device(void)
{
	const int stale = PERF_MARKER__LOAD(&perf_marker__v2.fd);
	int fd;

	if (stale >= 0 && perf_marker__inject(stale, (const char *)1) == -EFAULT)
		return stale;

	fd = perf_marker__above_stdio(open("/dev/perf-marker", O_RDWR | PERF_MARKER__CLOEXEC));
	if (fd < 0)
		return fd;
	if (perf_marker__inject(fd, (const char *)1) != -EFAULT) {
		close(fd);
		return -ENOTTY;
	}
	if (!PERF_MARKER__PUBLISH(&perf_marker__v2.fd, stale, fd) &&
	    PERF_MARKER__LOAD(&perf_marker__v2.fd) != fd)
		close(fd);
	return PERF_MARKER__LOAD(&perf_marker__v2.fd);
}

/* Finding recorders */

PERF_MARKER__COLD void perf_marker__read_file(const char *path, char *to, size_t size)
{
	const int fd = open(path, O_RDONLY | PERF_MARKER__CLOEXEC);
	const ssize_t len = fd < 0 ? 0 : read(fd, to, size - 1);

	to[len > 0 ? len : 0] = '\0';
	if (fd >= 0)
		close(fd);
}

PERF_MARKER__INLINE int perf_marker__is_shortage(int err)
{
	return err == -EMFILE || err == -ENFILE || err == -ENOMEM || err == -EINTR;
}

/* Anyone can make a socket, so show markers only to those who may profile us. */
PERF_MARKER__COLD int perf_marker__may_read(int sock, int *foreign)
{
	struct { int32_t pid; uint32_t uid, gid; } peer;
	socklen_t size = sizeof(peer);
	char map[40];

	if (getsockopt(sock, SOL_SOCKET, SO_PEERCRED, &peer, &size))
		return 0;
	*foreign = !peer.pid;
	if (!peer.uid)
		return 1;
	if (peer.uid != geteuid() || peer.uid != getuid() ||
	    perf_marker__syscall(SYS_prctl, (long)PERF_MARKER__GET_DUMPABLE, 0L, 0L, 0L, 0L) != 1)
		return 0;
	if (peer.uid != 65534)
		return 1;

	/* That is also how a user namespace shows everyone whom it does not map. */
	perf_marker__read_file("/proc/self/uid_map", map, sizeof(map));
	return !!strstr(map, " 4294967295");
}

PERF_MARKER__COLD int perf_marker__send_fd(int sock, int fd)
{
	size_t rights[CMSG_SPACE(sizeof(fd)) / sizeof(size_t)] = { 0 };
	struct cmsghdr *header = (struct cmsghdr *)rights;
	char byte = 0;
	struct iovec data = { &byte, 1 };
	struct msghdr message;

	memset(&message, 0, sizeof(message));
	message.msg_iov = &data;
	message.msg_iovlen = 1;
	message.msg_control = rights;
	message.msg_controllen = sizeof(rights);
	header->cmsg_level = SOL_SOCKET;
	header->cmsg_type = SCM_RIGHTS;
	header->cmsg_len = CMSG_LEN(sizeof(fd));
	memcpy(CMSG_DATA(header), &fd, sizeof(fd));
	return sendmsg(sock, &message, MSG_NOSIGNAL) == 1;
}

/*
 * Offer the memory to the recorder at @name, which is in PERF_MARKER__DIR or else
 * abstract.  Writing starts at once: we may be gone before the recorder looks.
 * Returns 1 if the offer was made, the error in a shortage, and else 0.
 */
PERF_MARKER__COLD int perf_marker__offer_to(struct perf_marker__control *control, int fd,
					    const char *name, int in_dir)
{
	const size_t start = in_dir ? sizeof(PERF_MARKER__DIR) : 1, len = strlen(name);
	struct sockaddr_un to;
	int sock, foreign, sent = 0;

	if (start + len >= sizeof(to.sun_path))
		return 0;
	memset(&to, 0, sizeof(to));
	to.sun_family = AF_UNIX;
	if (in_dir)
		memcpy(to.sun_path, PERF_MARKER__DIR "/", start);
	memcpy(to.sun_path + start, name, len);

	sock = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (sock < 0)
		return perf_marker__is_shortage(-errno) ? -errno : 0;
	if (!connect(sock, (struct sockaddr *)&to,
		     (socklen_t)(offsetof(struct sockaddr_un, sun_path) + start + len)) &&
	    perf_marker__may_read(sock, &foreign)) {
		if (foreign)
			PERF_MARKER__STORE(&control->foreign, 1);
		if (!control->time_offsets[0])
			perf_marker__read_file("/proc/self/timens_offsets", control->time_offsets,
					       sizeof(control->time_offsets));
		__sync_fetch_and_add(&control->offers, 1);
		PERF_MARKER__STORE(&control->listening, 1);
		sent = perf_marker__send_fd(sock, fd);
		if (!sent)
			__sync_fetch_and_sub(&control->offers, 1);
	}
	close(sock);
	return sent;
}

/* To every recorder, with the same result.  readdir() would call malloc(). */
PERF_MARKER__COLD int perf_marker__offer(struct perf_marker__control *control, int fd)
{
	const char *const named = getenv(PERF_MARKER__ENV);
	int sent = named ? perf_marker__offer_to(control, fd, named, 0) : 0;
	const char *const done = sent ? named : "";
	const int dir = open(PERF_MARKER__DIR "/.", O_RDONLY | PERF_MARKER__CLOEXEC);
	uint64_t buf[128];
	long size;

	if (dir < 0)
		return perf_marker__is_shortage(-errno) ? -errno : sent;

	while ((size = perf_marker__syscall(SYS_getdents64, (long)dir, buf, sizeof(buf))) > 0) {
		uint16_t len;

		/* A struct linux_dirent64 has d_reclen at 16, d_type at 18 and d_name at 19. */
		for (const char *at = (char *)buf; at < (char *)buf + size; at += len) {
			int one = 0;

			memcpy(&len, at + 16, sizeof(len));
			if (sent >= 0 && at[18] == PERF_MARKER__DT_SOCK && strcmp(at + 19, done) &&
			    !strncmp(at + 19, PERF_MARKER__NAME ".", sizeof(PERF_MARKER__NAME)))
				one = perf_marker__offer_to(control, fd, at + 19, 1);
			if (one)
				sent = one;
		}
	}
	close(dir);
	return sent;
}

/* Setting up */

/* Is the descriptor still the memfd?  The program may have closed it. */
PERF_MARKER__COLD int perf_marker__has_fd(const struct perf_marker__file *file)
{
	struct stat st;

	return __atomic_load_n(&file->held, __ATOMIC_SEQ_CST) && !fstat(file->fd, &st) &&
	       st.st_ino == file->inode && st.st_dev == file->device;
}

/* The seal refuses to shrink it, if another thread has asked for more. */
PERF_MARKER__COLD int perf_marker__grow(int fd, uint64_t size)
{
	struct rlimit limit;

	/* Past this limit comes SIGXFSZ. */
	if (getrlimit(RLIMIT_FSIZE, &limit) || limit.rlim_cur < size)
		return -EFBIG;
	if (perf_marker__syscall(SYS_ftruncate, (long)fd, (long)size) && errno != EPERM)
		return -errno;
	return 0;
}

PERF_MARKER__COLD int perf_marker__share(struct perf_marker__process *process)
{
	struct perf_marker__control *const control = &process->control;
	long made = perf_marker__syscall(SYS_memfd_create, PERF_MARKER__NAME,
					 (long)(PERF_MARKER__MFD_FLAGS | PERF_MARKER__MFD_NOEXEC));
	struct stat st;
	int fd, err;

	if (made < 0 && errno == EINVAL)
		made = perf_marker__syscall(SYS_memfd_create, PERF_MARKER__NAME,
					    (long)PERF_MARKER__MFD_FLAGS);
	fd = perf_marker__above_stdio((int)made);
	if (fd < 0)
		return fd;

	err = perf_marker__grow(fd, sizeof(*control));
	if (!err && (fcntl(fd, PERF_MARKER__ADD_SEALS, PERF_MARKER__SEALS) || fstat(fd, &st) ||
		     perf_marker__syscall(SYS_flock, (long)fd, (long)PERF_MARKER__LOCK_SH_NB)))
		err = -errno;
	if (!err && mmap(control, sizeof(*control), PROT_READ | PROT_WRITE,
			 MAP_SHARED | MAP_FIXED, fd, 0) == MAP_FAILED)
		err = -ENOMEM;
	if (!err) {
		control->pid = (uint32_t)getpid();
		PERF_MARKER__STORE(&control->magic, PERF_MARKER__MAGIC);
		err = perf_marker__offer(control, fd);
	}
	if (err < 0) {
		close(fd);
		return err;
	}

	process->file.fd = fd;
	process->file.inode = st.st_ino;
	process->file.device = st.st_dev;
	process->file.held = 1;
	PERF_MARKER__STORE(&control->searched, 1);
	return 0;
}

PERF_MARKER__COLD void perf_marker__discard(struct perf_marker__process *process)
{
	if (perf_marker__has_fd(&process->file))
		close(process->file.fd);
	munmap(process, sizeof(*process));
}

/* Returns NULL in a shortage, which may pass. */
PERF_MARKER__COLD struct perf_marker__process *perf_marker__create(void)
{
	struct perf_marker__process *const process = (struct perf_marker__process *)
		mmap(NULL, sizeof(*process), PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | PERF_MARKER__ANONYMOUS, -1, 0);
	char buf[24], *pid;
	int device;

	if ((void *)process == MAP_FAILED)
		return NULL;

	perf_marker__madvise(process, PERF_MARKER__CONTROL_SIZE, PERF_MARKER__WIPEONFORK);
	buf[sizeof(buf) - 1] = '|';
	pid = perf_marker__decimal(buf + sizeof(buf) - 1, getpid());
	/* No pid has more than seven digits. */
	process->own.pid_len = (size_t)(buf + sizeof(buf) - pid);
	memcpy(process->own.pid, pid, process->own.pid_len);

	device = perf_marker__device();
	if (device >= 0 && mmap(process->kernel, sizeof(uint32_t), PROT_READ,
				MAP_SHARED | MAP_FIXED, device, 0) == MAP_FAILED)
		device = -ENOMEM;
	if (!perf_marker__is_shortage(device) &&
	    !perf_marker__is_shortage(perf_marker__share(process)))
		return process;

	munmap(process, sizeof(*process));
	return NULL;
}

/* Replace @old, which is unopened or a parent's.  Returns NULL if nobody listens. */
PERF_MARKER__OUTLINE struct perf_marker__process *perf_marker__set_up(const uint32_t *old)
{
	const int saved_errno = errno;
	struct perf_marker__process *const process = perf_marker__create();
	const uint32_t *listening;

	if (process &&
	    !PERF_MARKER__PUBLISH(&perf_marker__v2.listening, old, &process->control.listening))
		perf_marker__discard(process);

	errno = saved_errno;
	listening = PERF_MARKER__LOAD(&perf_marker__v2.listening);
	return listening == old || perf_marker__idle(listening) ? NULL :
								  perf_marker__owner(listening);
}

/* The process, if anyone listens */
PERF_MARKER__INLINE struct perf_marker__process *perf_marker__active(void)
{
	const uint32_t *const listening = PERF_MARKER__LOAD(&perf_marker__v2.listening);

	if (perf_marker__idle(listening))
		return NULL;
	if (listening == perf_marker__v2.unopened || !perf_marker__owner(listening)->own.pid_len)
		return perf_marker__set_up(listening);
	return perf_marker__owner(listening);
}

/* A child may become another user, and must keep no way into its parent's memory. */
PERF_MARKER__COLD void perf_marker__forked(void)
{
	const uint32_t *const listening = perf_marker__v2.listening;
	const int saved_errno = errno;

	perf_marker__self_v2.ring = NULL;
	PERF_MARKER__STORE(&perf_marker__v2.listening, &perf_marker__v2.unopened[0]);
	if (listening != perf_marker__v2.unopened)
		perf_marker__discard(perf_marker__owner(listening));
	errno = saved_errno;
}

static __attribute__((__constructor__)) void perf_marker__handle_fork(void)
{
	if (!perf_marker__v2.fork_handled++)
		pthread_atfork(NULL, NULL, perf_marker__forked);
}

#if defined(__PIC__) && !defined(__PIE__)
/*
 * A library may be loaded again and again.  But this also runs at exit, while
 * other threads write, so the memory stays and so does a descriptor that is in use.
 */
static __attribute__((__destructor__(101))) void perf_marker__unload(void)
{
	const uint32_t *const listening = PERF_MARKER__LOAD(&perf_marker__v2.listening);
	const int device = __atomic_exchange_n(&perf_marker__v2.fd, -1, __ATOMIC_RELAXED);
	struct perf_marker__file *const file = &perf_marker__owner(listening)->file;

	if (device >= 0 && perf_marker__inject(device, (const char *)1) == -EFAULT)
		close(device);
	if (listening != perf_marker__v2.unopened && perf_marker__has_fd(file) &&
	    PERF_MARKER__PUBLISH(&file->held, 1, 0) &&
	    !__atomic_load_n(&file->users, __ATOMIC_SEQ_CST))
		close(file->fd);
}
#endif

/* The rings */

PERF_MARKER__COLD int perf_marker__has_reader(int fd)
{
	struct flock lock;

	memset(&lock, 0, sizeof(lock));
	lock.l_type = F_WRLCK;
	return fcntl(fd, F_GETLK, &lock) || lock.l_type != F_UNLCK;
}

/* Stop writing if the recorders were killed.  While they are seen to live, no system call. */
PERF_MARKER__COLD void perf_marker__check(struct perf_marker__process *process, uint64_t now_ns)
{
	struct perf_marker__control *const control = &process->control;
	struct perf_marker__file *const file = &process->file;
	const uint32_t beat = PERF_MARKER__LOAD(&control->beat);
	const uint32_t offers = PERF_MARKER__LOAD(&control->offers);
	const uint64_t due_ns = PERF_MARKER__PEEK(&process->own.check_ns);
	const int saved_errno = errno;

	if (now_ns < due_ns ||
	    !PERF_MARKER__PUBLISH(&process->own.check_ns, due_ns, now_ns + PERF_MARKER__CHECK_NS) ||
	    __atomic_exchange_n(&process->own.beat, beat, __ATOMIC_RELAXED) != beat || !due_ns)
		return;

	__sync_fetch_and_add(&file->users, 1);
	/* One that has not answered may be merely stopped, and then it takes another offer. */
	if (perf_marker__has_fd(file) && !perf_marker__has_reader(file->fd) &&
	    !(offers && PERF_MARKER__PUBLISH(&control->offers, offers, 0) &&
	      perf_marker__offer(control, file->fd))) {
		__atomic_store_n(&control->listening, 0, __ATOMIC_SEQ_CST);
		if (perf_marker__has_reader(file->fd))
			PERF_MARKER__STORE(&control->listening, 1);
	}
	__sync_fetch_and_sub(&file->users, 1);
	errno = saved_errno;
}

/*
 * Look at the rings in turn for one whose thread has ended.  A call may look at a
 * few, and at as many more as earlier calls did not need to: that is what gets
 * it past a pool of threads that stay.  A race on the counts does no harm.
 */
PERF_MARKER__COLD struct perf_marker__ring *perf_marker__take_over(struct perf_marker__private *own,
								   uint32_t tid)
{
	const uint32_t nr = PERF_MARKER__LOAD(&own->nr_rings);
	const long pid = getpid();
	uint32_t left = PERF_MARKER__PEEK(&own->spare_probes) + PERF_MARKER__PROBES;
	struct perf_marker__ring *found = NULL;

	for (left = left < nr ? left : nr; left && !found; left--) {
		const uint32_t next = PERF_MARKER__PEEK(&own->next_probe) % nr;
		struct perf_marker__ring *const ring = &own->rings[next];
		const uint32_t owner = PERF_MARKER__LOAD(&ring->tid);

		PERF_MARKER__STORE(&own->next_probe, next + 1);
		if (owner && perf_marker__syscall(SYS_tgkill, pid, (long)owner, 0L) &&
		    errno == ESRCH && PERF_MARKER__PUBLISH(&ring->tid, owner, tid)) {
			__sync_fetch_and_add(&ring->slot->takeovers, 1);
			/* Pairs with the last owner's release, as sanitizers can see. */
			(void)__atomic_exchange_n(&ring->busy, 0, __ATOMIC_ACQUIRE);
			ring->nested = NULL;
			found = ring;
		}
	}
	PERF_MARKER__STORE(&own->spare_probes, left);
	return found;
}

/* In steps, or under mlockall() we would wait milliseconds for all of it to be allocated. */
PERF_MARKER__COLD void *perf_marker__map_ring(int fd, uint32_t ring)
{
	const size_t size = PERF_MARKER__RING_SIZE;
	const off_t offset = (off_t)PERF_MARKER__RING_AT(ring);
	void *memory = mmap(NULL, size, PROT_NONE, MAP_SHARED, fd, offset);

	if (memory == MAP_FAILED)
		return NULL;

	perf_marker__madvise(memory, size, PERF_MARKER__DONTFORK);
	perf_marker__madvise(memory, size, PERF_MARKER__DONTDUMP);
	munlock(memory, size);
	if (!mprotect(memory, size, PROT_READ | PROT_WRITE))
		return memory;

	munmap(memory, size);
	return NULL;
}

/* Readers look at no ring beyond their count. */
PERF_MARKER__COLD void perf_marker__announce(struct perf_marker__control *control, uint32_t nr)
{
	uint32_t old;

	do
		old = PERF_MARKER__LOAD(&control->nr_rings);
	while (old < nr && !PERF_MARKER__PUBLISH(&control->nr_rings, old, nr));
}

PERF_MARKER__COLD struct perf_marker__ring *
perf_marker__add_ring(struct perf_marker__process *process, uint32_t tid)
{
	struct perf_marker__file *const file = &process->file;
	struct perf_marker__ring *ring = NULL;

	__sync_fetch_and_add(&file->users, 1);
	while (!ring) {
		const uint32_t nr = PERF_MARKER__LOAD(&process->own.nr_rings);
		void *memory = NULL;

		if (nr < PERF_MARKER__MAX_RINGS && perf_marker__has_fd(file) &&
		    !perf_marker__grow(file->fd, PERF_MARKER__RING_AT(nr + 1)))
			memory = perf_marker__map_ring(file->fd, nr);
		if (!memory)
			break;
		if (!PERF_MARKER__PUBLISH(&process->own.nr_rings, nr, nr + 1)) {
			munmap(memory, PERF_MARKER__RING_SIZE);
			continue;
		}

		ring = &process->own.rings[nr];
		ring->memory = (char *)memory;
		ring->slot = &process->control.slots[nr];
		PERF_MARKER__STORE(&ring->tid, tid);
		perf_marker__announce(&process->control, nr + 1);
	}
	__sync_fetch_and_sub(&file->users, 1);
	return ring;
}

/*
 * The program has closed our descriptor, so start again with new memory.  Other
 * threads may be writing to the old, which therefore stays.
 */
PERF_MARKER__COLD struct perf_marker__process *perf_marker__renew(struct perf_marker__process *old)
{
	struct perf_marker__process *const process = perf_marker__create();

	if (process && process->control.listening &&
	    PERF_MARKER__PUBLISH(&perf_marker__v2.listening, &old->control.listening,
				 &process->control.listening))
		perf_marker__madvise(&old->control, sizeof(old->control), PERF_MARKER__DONTFORK);
	else if (process)
		perf_marker__discard(process);
	return perf_marker__owner(PERF_MARKER__LOAD(&perf_marker__v2.listening));
}

PERF_MARKER__INLINE int perf_marker__holds(const struct perf_marker__process *process,
					   const struct perf_marker__ring *ring)
{
	return (uintptr_t)ring - (uintptr_t)process->own.rings < sizeof(process->own.rings);
}

/* Move the head on to the oldest segment, or to a new one. */
PERF_MARKER__OUTLINE void perf_marker__next_segment(struct perf_marker__ring *ring, uint64_t now_ns)
{
	struct perf_marker__segment *const table =
		(struct perf_marker__segment *)(void *)ring->memory;
	const uint32_t serial = PERF_MARKER__SERIAL(ring->head) + 1, nr = ring->nr_segments;
	const uint32_t reached = PERF_MARKER__LOAD(&ring->slot->reached);
	uint32_t next = 0;

	table[PERF_MARKER__INDEX(ring->head)].used = PERF_MARKER__USED(ring->head);
	table[PERF_MARKER__INDEX(ring->head)].full_ns = now_ns;

	for (uint32_t i = 1; i < nr; i++) {
		if (serial - table[i].serial > serial - table[next].serial)
			next = i;
	}
	if (nr < PERF_MARKER__SEGMENTS &&
	    (reached ? serial - table[next].serial <= serial - reached :
		       table[next].full_ns + PERF_MARKER__KEEP_NS > now_ns))
		next = ring->nr_segments++;

	/* A reader that sees any later store must see this one. */
	PERF_MARKER__STORE(&table[next].serial, serial);
	__sync_synchronize();
	table[next].first = ring->written;
	ring->head = (uint64_t)serial << 32 | next << 16;
}

/* Begin an entry.  Storing the ring's head in its slot will publish it. */
PERF_MARKER__INLINE struct perf_marker__entry *perf_marker__reserve(struct perf_marker__ring *ring,
								    size_t len, uint64_t now_ns)
{
	const uint32_t size = PERF_MARKER__ENTRY_SIZE(len);
	struct perf_marker__entry *entry;

	if (__builtin_expect(!ring->head ||
			     PERF_MARKER__USED(ring->head) + size > PERF_MARKER__SEGMENT_SIZE, 0))
		perf_marker__next_segment(ring, now_ns);

	entry = (struct perf_marker__entry *)(void *)
		(ring->memory + PERF_MARKER__SEGMENT_AT(PERF_MARKER__INDEX(ring->head)) +
		 PERF_MARKER__USED(ring->head));
	ring->head += size;
	entry->time_ns = now_ns;
	entry->tid = PERF_MARKER__PEEK(&ring->tid);
	return entry;
}

PERF_MARKER__COLD void perf_marker__hello(struct perf_marker__ring *ring)
{
	struct perf_marker__entry *entry;
	uint64_t before_ns, after_ns;
	char name[16];
	int tries = 3;

	/* If we were preempted meanwhile, another thread may have done the same. */
	while (!perf_marker__syscall(SYS_prctl, (long)PERF_MARKER__GET_NAME, name, 0L, 0L, 0L)) {
		before_ns = perf_marker__now();
		perf_marker__syscall(SYS_prctl, (long)PERF_MARKER__SET_NAME, name, 0L, 0L, 0L);
		after_ns = perf_marker__now();
		if (after_ns - before_ns > 20000 && --tries)
			continue;

		entry = perf_marker__reserve(ring, 0, before_ns);
		entry->ip = after_ns;
		entry->cpu = (uint16_t)perf_marker__getcpu();
		entry->len = PERF_MARKER__HELLO;
		PERF_MARKER__STORE(&ring->slot->head, ring->head);
		break;
	}
}

/* A ring of this thread's that is not busy, or NULL. */
PERF_MARKER__COLD struct perf_marker__ring *perf_marker__claim(struct perf_marker__process *process)
{
	struct perf_marker__ring *ring, *last = perf_marker__self_v2.ring;
	const int saved_errno = errno;
	uint32_t tid;

	if (!perf_marker__holds(process, last))
		last = NULL;
	while (last && last->nested) {
		last = last->nested;
		if (!last->busy)
			return last;
	}

	tid = (uint32_t)perf_marker__syscall(SYS_gettid);
	ring = perf_marker__take_over(&process->own, tid);
	if (!ring && !perf_marker__has_fd(&process->file))
		process = perf_marker__renew(process);
	if (!ring)
		ring = perf_marker__add_ring(process, tid);
	if (ring && PERF_MARKER__PEEK(&process->control.foreign))
		perf_marker__hello(ring);
	errno = saved_errno;

	if (!ring)
		__sync_fetch_and_add(&process->control.dropped, 1);
	else if (perf_marker__holds(process, last))
		last->nested = ring;
	else
		perf_marker__self_v2.ring = ring;
	return ring;
}

/* A text in up to three parts, and the time if that has been read */
struct perf_marker__text {
	const char *head, *body, *tail;
	size_t head_len, body_len, tail_len;
	uint64_t time_ns;
};

PERF_MARKER__INLINE void perf_marker__join(char *to, const struct perf_marker__text *text)
{
	memcpy(to, text->head, text->head_len);
	memcpy(to + text->head_len, text->body, text->body_len);
	memcpy(to + text->head_len + text->body_len, text->tail, text->tail_len);
}

PERF_MARKER__INLINE int perf_marker__append(struct perf_marker__process *process,
					    const struct perf_marker__text *text, void *ip)
{
	const size_t len = text->head_len + text->body_len + text->tail_len;
	/* This is measurably cheaper before the clock is read than after. */
	const int cpu = perf_marker__getcpu();
	const uint64_t now_ns = text->time_ns ? text->time_ns : perf_marker__now();
	struct perf_marker__ring *ring = perf_marker__self_v2.ring;
	struct perf_marker__entry *entry;

	if (__builtin_expect(now_ns >= PERF_MARKER__PEEK(&process->own.check_ns), 0))
		perf_marker__check(process, now_ns);
	if (__builtin_expect(!perf_marker__holds(process, ring) || ring->busy, 0)) {
		ring = perf_marker__claim(process);
		if (!ring)
			return -ENOBUFS;
	}

	ring->busy = 1;
	PERF_MARKER__BARRIER();
	entry = perf_marker__reserve(ring, len, now_ns);
	entry->ip = (uintptr_t)ip;
	entry->cpu = (uint16_t)cpu;
	entry->len = (uint16_t)len;
	perf_marker__join((char *)(entry + 1), text);
	ring->written++;
	PERF_MARKER__STORE(&ring->slot->head, ring->head);
	PERF_MARKER__STORE(&ring->busy, 0);
	return 0;
}

/* Choosing a way */

/*
 * A marker goes one way only.  Every recorder has the kernel's event, if there
 * is one, but not all that have the event read our memory.
 */
PERF_MARKER__INLINE int perf_marker__is_shared(const struct perf_marker__process *process)
{
	return !(PERF_MARKER__PEEK(process->kernel) & ~(uint32_t)PERF_MARKER__ALL_SHARE) &&
	       PERF_MARKER__PEEK(&process->control.listening);
}

PERF_MARKER__OUTLINE int perf_marker__put(struct perf_marker__process *process, const char *body,
					  size_t len)
{
	const struct perf_marker__text text = { "", body, "", 0, len, 0, 0 };

	return perf_marker__append(process, &text, __builtin_return_address(0));
}

/* The descriptor was no longer ours.  If the device is out of reach, a ring may not be. */
PERF_MARKER__COLD int perf_marker__retry(struct perf_marker__process *process, const char *text)
{
	const int saved_errno = errno;
	const int fd = perf_marker__device();

	errno = saved_errno;
	if (fd >= 0)
		return perf_marker__inject(fd, text);
	if (PERF_MARKER__PEEK(&process->control.listening))
		return perf_marker__put(process, text, strlen(text));
	return fd;
}

PERF_MARKER__INLINE int perf_marker__to_kernel(struct perf_marker__process *process,
					       const char *text)
{
	/* Then the last recorder has just left. */
	if (!PERF_MARKER__PEEK(process->kernel))
		return 0;
	if (!perf_marker__inject(PERF_MARKER__LOAD(&perf_marker__v2.fd), text))
		return 0;
	return perf_marker__retry(process, text);
}

/* Record @text with its body cut to fit. */
PERF_MARKER__INLINE int perf_marker__send_joined(struct perf_marker__process *process,
						 struct perf_marker__text text)
{
	const size_t room = PERF_MARKER_MAX_LEN - text.head_len - text.tail_len;
	const int cut = text.body_len > room;
	char buf[PERF_MARKER_MAX_LEN + 1];
	size_t len;
	int err;

	if (cut)
		text.body_len = room;
	len = text.head_len + text.body_len + text.tail_len;
	perf_marker__join(buf, &text);
	if (cut)
		memset(buf + text.head_len + room - 3, '.', 3);
	buf[len] = '\0';

	err = perf_marker__is_shared(process) ? perf_marker__put(process, buf, len) :
						perf_marker__to_kernel(process, buf);
	return err || !cut ? err : -EMSGSIZE;
}

PERF_MARKER__OUTLINE int perf_marker__send_long(struct perf_marker__process *process,
						const char *body, size_t len)
{
	const struct perf_marker__text text = { "", body, "", 0, len, 0, 0 };

	return perf_marker__send_joined(process, text);
}

PERF_MARKER__INLINE int perf_marker__send(struct perf_marker__process *process, const char *text,
					  size_t len)
{
	if (__builtin_expect(len > PERF_MARKER_MAX_LEN, 0))
		return perf_marker__send_long(process, text, len);
	return perf_marker__is_shared(process) ? perf_marker__put(process, text, len) :
						 perf_marker__to_kernel(process, text);
}

/* Record "KIND|pid|name" and then @tail, which is never cut. */
PERF_MARKER__INLINE int perf_marker__send_named(struct perf_marker__process *process, char kind,
						const char *name, const char *tail,
						size_t tail_len, uint64_t time_ns)
{
	char head[2 + sizeof(process->own.pid)] = { kind, '|' };
	const struct perf_marker__text text = {
		head, name ? name : "", tail,
		3 + (process->own.pid_len - 1) % 8, name ? strlen(name) : 0, tail_len, time_ns
	};

	memcpy(head + 2, process->own.pid, sizeof(process->own.pid));
	if (perf_marker__is_shared(process) &&
	    text.body_len <= PERF_MARKER_MAX_LEN - text.head_len - tail_len)
		return perf_marker__append(process, &text, __builtin_return_address(0));
	return perf_marker__send_joined(process, text);
}

/*
 * The time, and the count of begins at that time: a signal handler's spans may
 * come in between.  With @add, this is a begin.
 */
PERF_MARKER__INLINE uint32_t perf_marker__count(const struct perf_marker__process *process,
						uint32_t add, uint64_t *time_ns)
{
	uint32_t *const begins = &perf_marker__self_v2.begins;
	uint32_t count;

	do {
		count = PERF_MARKER__PEEK(begins);
		*time_ns = perf_marker__is_shared(process) ? perf_marker__now() : 0;
	} while (add ? !PERF_MARKER__PUBLISH(begins, count, count + add) :
		       PERF_MARKER__PEEK(begins) != count);
	return count + add;
}

PERF_MARKER__OUTLINE int perf_marker__begin(struct perf_marker__process *process, const char *name)
{
	struct perf_marker__thread *const self = &perf_marker__self_v2;
	uint64_t time_ns;
	const uint32_t count = perf_marker__count(process, 1, &time_ns), top = ++self->top;

	PERF_MARKER__BARRIER();
	self->open[top % PERF_MARKER__DEPTH] = count;
	return perf_marker__send_named(process, 'B', name, "", 0, time_ns);
}

/* "E|pid|#closed/latest", without what goes without saying or is no longer known */
PERF_MARKER__OUTLINE int perf_marker__end(struct perf_marker__process *process)
{
	struct perf_marker__thread *const self = &perf_marker__self_v2;
	const uint32_t closed = self->open[self->top % PERF_MARKER__DEPTH];
	char buf[sizeof("#4294967295/4294967295")];
	char *const end = buf + sizeof(buf), *tail = end;
	uint64_t time_ns;
	uint32_t latest;

	self->open[self->top % PERF_MARKER__DEPTH] = 0;
	PERF_MARKER__BARRIER();
	self->top--;
	if (!closed)
		return perf_marker__send(process, "E", 1);

	latest = perf_marker__count(process, 0, &time_ns);
	if (latest != closed) {
		tail = perf_marker__decimal(tail, latest);
		*--tail = '/';
	}
	tail = perf_marker__decimal(tail, closed);
	*--tail = '#';
	return perf_marker__send_named(process, 'E', NULL, tail, (size_t)(end - tail), time_ns);
}

PERF_MARKER__OUTLINE int perf_marker__numbered(struct perf_marker__process *process, char kind,
					       const char *name, int64_t number)
{
	char buf[sizeof("|-9223372036854775808")];
	char *const end = buf + sizeof(buf);
	char *tail = perf_marker__decimal(end, number);

	*--tail = '|';
	return perf_marker__send_named(process, kind, name, tail, (size_t)(end - tail), 0);
}

PERF_MARKER__INLINE int perf_marker__if_active(char kind, const char *name, int64_t number)
{
	struct perf_marker__process *const process = perf_marker__active();

	return process ? perf_marker__numbered(process, kind, name, number) : 0;
}

PERF_MARKER__OUTLINE int perf_marker__leave(struct perf_marker__process *process)
{
	char buf[2 + sizeof(process->own.pid)] = { 'Y', '|' };
	const size_t len = (1 + process->own.pid_len) % sizeof(buf);

	memcpy(buf + 2, process->own.pid, sizeof(process->own.pid));
	buf[len] = '\0';
	return perf_marker__send(process, buf, len);
}

/* The interface */

/**
 * perf_marker_enabled - whether a recorder may be taking this process's markers
 *
 * For skipping the work of preparing one.  The other calls check for themselves.
 */
PERF_MARKER__INLINE int perf_marker_enabled(void)
{
	return !!perf_marker__active();
}

/**
 * perf_marker - record an instant, or any text in the atrace grammar
 * @text: a string
 */
PERF_MARKER__INLINE int perf_marker(const char *text)
{
	struct perf_marker__process *const process = perf_marker__active();

	return process ? perf_marker__send(process, text ? text : "", text ? strlen(text) : 0) : 0;
}

/**
 * perf_marker_begin - open a span on this thread, inside any that is open
 * @name: a string
 */
PERF_MARKER__INLINE int perf_marker_begin(const char *name)
{
	struct perf_marker__process *const process = perf_marker__active();

	return process ? perf_marker__begin(process, name) : 0;
}

/**
 * perf_marker_end - close this thread's innermost span
 */
PERF_MARKER__INLINE int perf_marker_end(void)
{
	struct perf_marker__process *const process = perf_marker__active();

	return process ? perf_marker__end(process) : 0;
}

/**
 * perf_marker_async_begin - open a span that any thread of the process may close
 * @name: a string
 * @cookie: tells apart the spans of this name that are open at once
 */
PERF_MARKER__INLINE int perf_marker_async_begin(const char *name, int64_t cookie)
{
	return perf_marker__if_active('S', name, cookie);
}

/**
 * perf_marker_async_end - close a span that perf_marker_async_begin() opened
 * @name: as given there
 * @cookie: as given there
 */
PERF_MARKER__INLINE int perf_marker_async_end(const char *name, int64_t cookie)
{
	return perf_marker__if_active('F', name, cookie);
}

/**
 * perf_marker_async_enter - this thread now works for that async span, and no other
 * @name: as given to perf_marker_async_begin()
 * @cookie: as given there
 */
PERF_MARKER__INLINE int perf_marker_async_enter(const char *name, int64_t cookie)
{
	return perf_marker__if_active('R', name, cookie);
}

/**
 * perf_marker_async_leave - this thread no longer works for any async span
 */
PERF_MARKER__INLINE int perf_marker_async_leave(void)
{
	struct perf_marker__process *const process = perf_marker__active();

	return process ? perf_marker__leave(process) : 0;
}

/**
 * perf_marker_counter - record the value that a counter now has
 * @name: a string
 * @value: the value
 */
PERF_MARKER__INLINE int perf_marker_counter(const char *name, int64_t value)
{
	return perf_marker__if_active('C', name, value);
}

__attribute__((__format__(__printf__, 1, 0)))
PERF_MARKER__INLINE int perf_marker__vprintf(const char *format, va_list args)
{
	struct perf_marker__process *const process = perf_marker__active();
	char buf[PERF_MARKER_MAX_LEN + 1];
	const int saved_errno = errno;
	const int len = vsnprintf(buf, sizeof(buf), format, args);
	int err;

	errno = saved_errno;
	if (len < 0 || !process)
		return process ? -EINVAL : 0;
	if (len <= PERF_MARKER_MAX_LEN)
		return perf_marker__send(process, buf, (size_t)len);

	memset(buf + PERF_MARKER_MAX_LEN - 3, '.', 3);
	err = perf_marker__send(process, buf, PERF_MARKER_MAX_LEN);
	return err ? err : -EMSGSIZE;
}

__attribute__((__format__(__printf__, 1, 2)))
PERF_MARKER__OUTLINE int perf_marker__printf(const char *format, ...)
{
	va_list args;
	int err;

	va_start(args, format);
	err = perf_marker__vprintf(format, args);
	va_end(args);
	return err;
}

static inline int perf_marker__ignore(const char *format, ...)
{
	(void)format;
	return 0;
}

/*
 * perf_markerf(format, ...) - perf_marker() with the formatting of printf()
 *
 * A macro, since compilers do not inline a function that reads "...".  Each
 * argument is evaluated once, whether or not anyone listens.
 */
#define perf_markerf(...) \
	(perf_marker_enabled() ? perf_marker__printf(__VA_ARGS__) : \
				 perf_marker__ignore(__VA_ARGS__))

#ifdef __cplusplus
}
#endif

#endif /* PERF_MARKER__LAYOUT_ONLY */
#endif /* PERF_PERF_MARKER_H */
