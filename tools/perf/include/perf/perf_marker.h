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
 * perf_markerf() from a signal handler.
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

/* A cache line for each ring.  Readers need only the first three members. */
struct perf_marker__slot {
	uint64_t head;
	uint32_t takeovers;
	uint32_t reached;	/* the serial that a sole reader has come to, or 0 */
	uint64_t written;
	uint32_t tid;		/* its owner; when that has ended, another thread takes over */
	uint32_t busy;
	uint32_t nested;	/* 1 + the ring for a signal handler that finds this one busy */
	uint32_t nr_segments;
	uint32_t padding[6];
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
	uint64_t inode;
	uint64_t device;
	int32_t fd;
	uint32_t padding[10];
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

/* In a library, glibc's other models call malloc(), which a signal handler must not. */
#ifdef __GLIBC__
#define PERF_MARKER__THREAD	__thread __attribute__((__tls_model__("initial-exec")))
#else
#define PERF_MARKER__THREAD	__thread
#endif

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

/* What a process keeps to itself.  Any kind of fork zeroes it. */
struct perf_marker__private {
	uint64_t check_ns;
	uint32_t beat;
	uint32_t next_probe;
	size_t pid_len;
	char pid[8];		/* "1234|": getpid() is a system call */
	char *rings[PERF_MARKER__RINGS];
};

/* Three mappings in a row.  One that cannot be had reads as zeroes. */
struct perf_marker__process {
	struct perf_marker__private own;
	char padding[PERF_MARKER__PAGE - sizeof(struct perf_marker__private)];
	struct perf_marker__control control;
	uint32_t kernel[PERF_MARKER__PAGE / sizeof(uint32_t)];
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
	struct perf_marker__slot *slot;
	/* Begins are counted, so that an end can name the one that it closes. */
	uint32_t begins;
	uint32_t top;
	uint32_t open[PERF_MARKER__DEPTH];
};

extern struct perf_marker__state perf_marker__v2;
PERF_MARKER__SHARED struct perf_marker__state perf_marker__v2 = {
	perf_marker__v2.unopened, -1, 0, { 1, 0 }
};

extern PERF_MARKER__THREAD struct perf_marker__thread perf_marker__self_v2;
PERF_MARKER__SHARED PERF_MARKER__THREAD struct perf_marker__thread perf_marker__self_v2;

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

/* Anyone can make a socket, so show markers only to those who may profile us. */
PERF_MARKER__COLD int perf_marker__may_read(struct perf_marker__control *control, int sock)
{
	struct { int32_t pid; uint32_t uid, gid; } peer;
	socklen_t size = sizeof(peer);
	char map[40];

	if (getsockopt(sock, SOL_SOCKET, SO_PEERCRED, &peer, &size))
		return 0;
	if (!peer.pid)
		control->foreign = 1;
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
 */
PERF_MARKER__COLD uint32_t perf_marker__offer_to(struct perf_marker__control *control,
						 const char *name, int in_dir)
{
	const size_t start = in_dir ? sizeof(PERF_MARKER__DIR) : 1, len = strlen(name);
	struct sockaddr_un to;
	uint32_t sent = 0;
	int sock;

	if (start + len >= sizeof(to.sun_path))
		return 0;
	memset(&to, 0, sizeof(to));
	to.sun_family = AF_UNIX;
	if (in_dir)
		memcpy(to.sun_path, PERF_MARKER__DIR "/", start);
	memcpy(to.sun_path + start, name, len);

	sock = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (sock < 0)
		return 0;
	if (!connect(sock, (struct sockaddr *)&to,
		     (socklen_t)(offsetof(struct sockaddr_un, sun_path) + start + len)) &&
	    perf_marker__may_read(control, sock)) {
		if (!control->time_offsets[0])
			perf_marker__read_file("/proc/self/timens_offsets", control->time_offsets,
					       sizeof(control->time_offsets));
		__sync_fetch_and_add(&control->offers, 1);
		PERF_MARKER__STORE(&control->listening, 1);
		sent = (uint32_t)perf_marker__send_fd(sock, control->fd);
		if (!sent)
			__sync_fetch_and_sub(&control->offers, 1);
	}
	close(sock);
	return sent;
}

/* Returns the number of offers made.  readdir() would call malloc(). */
PERF_MARKER__COLD uint32_t perf_marker__offer(struct perf_marker__control *control)
{
	const char *const named = getenv(PERF_MARKER__ENV);
	uint32_t sent = named ? perf_marker__offer_to(control, named, 0) : 0;
	const char *const done = sent ? named : "";
	const int dir = open(PERF_MARKER__DIR "/.", O_RDONLY | PERF_MARKER__CLOEXEC);
	uint64_t buf[128];
	long size;

	if (dir < 0)
		return sent;

	while ((size = perf_marker__syscall(SYS_getdents64, (long)dir, buf, sizeof(buf))) > 0) {
		uint16_t len;

		/* A struct linux_dirent64 has d_reclen at 16, d_type at 18 and d_name at 19. */
		for (const char *at = (char *)buf; at < (char *)buf + size; at += len) {
			memcpy(&len, at + 16, sizeof(len));
			if (at[18] == PERF_MARKER__DT_SOCK && strcmp(at + 19, done) &&
			    !strncmp(at + 19, PERF_MARKER__NAME ".", sizeof(PERF_MARKER__NAME)))
				sent += perf_marker__offer_to(control, at + 19, 1);
		}
	}
	close(dir);
	return sent;
}

/* Setting up */

PERF_MARKER__COLD int perf_marker__has_fd(const struct perf_marker__control *control)
{
	struct stat st;

	return control->magic && !fstat(control->fd, &st) &&
	       st.st_ino == control->inode && st.st_dev == control->device;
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

PERF_MARKER__COLD int perf_marker__share(struct perf_marker__control *control)
{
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
		     perf_marker__syscall(SYS_flock, (long)fd, (long)PERF_MARKER__LOCK_SH_NB) ||
		     mmap(control, sizeof(*control), PROT_READ | PROT_WRITE,
			  MAP_SHARED | MAP_FIXED, fd, 0) == MAP_FAILED))
		err = -ENOMEM;
	if (err) {
		close(fd);
		return err;
	}

	control->fd = fd;
	control->inode = st.st_ino;
	control->device = st.st_dev;
	control->pid = (uint32_t)getpid();
	PERF_MARKER__STORE(&control->magic, PERF_MARKER__MAGIC);
	perf_marker__offer(control);
	PERF_MARKER__STORE(&control->searched, 1);
	return 0;
}

PERF_MARKER__COLD void perf_marker__discard(struct perf_marker__process *process)
{
	if (perf_marker__has_fd(&process->control))
		close(process->control.fd);
	munmap(process, sizeof(*process));
}

PERF_MARKER__INLINE int perf_marker__is_shortage(int err)
{
	return err == -EMFILE || err == -ENFILE || err == -ENOMEM || err == -EINTR;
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

	perf_marker__madvise(process, PERF_MARKER__PAGE, PERF_MARKER__WIPEONFORK);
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
	    !perf_marker__is_shortage(perf_marker__share(&process->control)))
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

	perf_marker__self_v2.slot = NULL;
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

/* The rings */

PERF_MARKER__COLD int perf_marker__has_reader(const struct perf_marker__control *control)
{
	struct flock lock;

	memset(&lock, 0, sizeof(lock));
	lock.l_type = F_WRLCK;
	return fcntl(control->fd, F_GETLK, &lock) || lock.l_type != F_UNLCK;
}

/* Stop writing if the recorders were killed.  While they are seen to live, no system call. */
PERF_MARKER__COLD void perf_marker__check(struct perf_marker__process *process, uint64_t now_ns)
{
	struct perf_marker__control *const control = &process->control;
	const uint32_t beat = PERF_MARKER__LOAD(&control->beat);
	const uint32_t offers = PERF_MARKER__LOAD(&control->offers);
	const uint64_t due_ns = PERF_MARKER__PEEK(&process->own.check_ns);
	const int saved_errno = errno;

	if (!PERF_MARKER__PUBLISH(&process->own.check_ns, due_ns, now_ns + PERF_MARKER__CHECK_NS) ||
	    __atomic_exchange_n(&process->own.beat, beat, __ATOMIC_RELAXED) != beat || !due_ns)
		return;

	/* One that has not answered may be merely stopped, and then it takes another offer. */
	if (perf_marker__has_fd(control) && !perf_marker__has_reader(control) &&
	    !(offers && PERF_MARKER__PUBLISH(&control->offers, offers, 0) &&
	      perf_marker__offer(control))) {
		__atomic_store_n(&control->listening, 0, __ATOMIC_SEQ_CST);
		if (perf_marker__has_reader(control))
			PERF_MARKER__STORE(&control->listening, 1);
	}
	errno = saved_errno;
}

/* Look at a few rings, in turn, for one whose thread has ended.  Returns it, or -1. */
PERF_MARKER__COLD int perf_marker__take_over(struct perf_marker__process *process, uint32_t tid)
{
	const uint32_t nr = PERF_MARKER__LOAD(&process->control.nr_rings);

	for (uint32_t i = 0; i < nr && i < PERF_MARKER__PROBES; i++) {
		const uint32_t ring = __sync_fetch_and_add(&process->own.next_probe, 1) % nr;
		struct perf_marker__slot *const slot = &process->control.slots[ring];
		const uint32_t owner = PERF_MARKER__LOAD(&slot->tid);

		if (owner &&
		    perf_marker__syscall(SYS_tgkill, (long)process->control.pid, (long)owner, 0L) &&
		    errno == ESRCH && PERF_MARKER__PUBLISH(&slot->tid, owner, tid)) {
			slot->takeovers++;
			slot->busy = 0;
			slot->nested = 0;
			return (int)ring;
		}
	}
	return -1;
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

PERF_MARKER__COLD int perf_marker__add_ring(struct perf_marker__process *process, uint32_t tid)
{
	struct perf_marker__control *const control = &process->control;

	for (;;) {
		const uint32_t ring = PERF_MARKER__LOAD(&control->nr_rings);
		void *memory;

		if (ring >= PERF_MARKER__MAX_RINGS ||
		    perf_marker__grow(control->fd, PERF_MARKER__RING_AT(ring + 1)))
			return -1;
		memory = perf_marker__map_ring(control->fd, ring);
		if (!memory)
			return -1;

		if (PERF_MARKER__PUBLISH(&control->nr_rings, ring, ring + 1)) {
			process->own.rings[ring] = (char *)memory;
			PERF_MARKER__STORE(&control->slots[ring].tid, tid);
			return (int)ring;
		}
		munmap(memory, PERF_MARKER__RING_SIZE);
	}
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
					   const struct perf_marker__slot *slot)
{
	return (uintptr_t)slot - (uintptr_t)process->control.slots < sizeof(process->control.slots);
}

/* Move on to the oldest segment, or to a new one.  Returns the head. */
PERF_MARKER__OUTLINE uint64_t perf_marker__next_segment(struct perf_marker__slot *slot, void *ring,
							uint64_t now_ns)
{
	struct perf_marker__segment *const table = (struct perf_marker__segment *)ring;
	const uint32_t serial = PERF_MARKER__SERIAL(slot->head) + 1, nr = slot->nr_segments;
	const uint32_t reached = PERF_MARKER__LOAD(&slot->reached);
	uint32_t next = 0;

	table[PERF_MARKER__INDEX(slot->head)].used = PERF_MARKER__USED(slot->head);
	table[PERF_MARKER__INDEX(slot->head)].full_ns = now_ns;

	for (uint32_t i = 1; i < nr; i++) {
		if (serial - table[i].serial > serial - table[next].serial)
			next = i;
	}
	if (nr < PERF_MARKER__SEGMENTS &&
	    (reached ? serial - table[next].serial <= serial - reached :
		       table[next].full_ns + PERF_MARKER__KEEP_NS > now_ns))
		next = slot->nr_segments++;

	/* A reader that sees any later store must see this one. */
	PERF_MARKER__STORE(&table[next].serial, serial);
	__sync_synchronize();
	table[next].first = slot->written;
	return (uint64_t)serial << 32 | next << 16;
}

/* Begin an entry.  Storing *@head in the slot will publish it. */
PERF_MARKER__INLINE struct perf_marker__entry *
perf_marker__reserve(struct perf_marker__process *process, struct perf_marker__slot *slot,
		     size_t len, uint64_t now_ns, uint64_t *head)
{
	char *const ring = process->own.rings[slot - process->control.slots];
	struct perf_marker__entry *entry;
	uint64_t at = slot->head;

	if (__builtin_expect(!at || PERF_MARKER__USED(at) + PERF_MARKER__ENTRY_SIZE(len) >
				    PERF_MARKER__SEGMENT_SIZE, 0))
		at = perf_marker__next_segment(slot, ring, now_ns);
	*head = at + PERF_MARKER__ENTRY_SIZE(len);

	entry = (struct perf_marker__entry *)(void *)
		(ring + PERF_MARKER__SEGMENT_AT(PERF_MARKER__INDEX(at)) + PERF_MARKER__USED(at));
	entry->time_ns = now_ns;
	entry->tid = slot->tid;
	entry->cpu = (uint16_t)perf_marker__getcpu();
	return entry;
}

PERF_MARKER__COLD void perf_marker__hello(struct perf_marker__process *process,
					  struct perf_marker__slot *slot)
{
	const int saved_errno = errno;
	struct perf_marker__entry *entry;
	uint64_t before_ns, after_ns, head;
	char name[16];
	int tries = 3;

	/* If we were preempted meanwhile, another thread may have done the same. */
	while (!perf_marker__syscall(SYS_prctl, (long)PERF_MARKER__GET_NAME, name, 0L, 0L, 0L)) {
		before_ns = perf_marker__now();
		perf_marker__syscall(SYS_prctl, (long)PERF_MARKER__SET_NAME, name, 0L, 0L, 0L);
		after_ns = perf_marker__now();
		if (after_ns - before_ns > 20000 && --tries)
			continue;

		entry = perf_marker__reserve(process, slot, 0, before_ns, &head);
		entry->ip = after_ns;
		entry->len = PERF_MARKER__HELLO;
		PERF_MARKER__STORE(&slot->head, head);
		break;
	}
	errno = saved_errno;
}

/* A ring of this thread's that is not busy, or NULL.  May replace *@process. */
PERF_MARKER__COLD struct perf_marker__slot *
perf_marker__claim(struct perf_marker__process **process)
{
	struct perf_marker__slot *const slots = (*process)->control.slots;
	struct perf_marker__slot *last = perf_marker__self_v2.slot;
	const int saved_errno = errno;
	uint32_t tid;
	int ring;

	if (!perf_marker__holds(*process, last))
		last = NULL;
	while (last && last->nested) {
		last = &slots[(last->nested - 1) % PERF_MARKER__RINGS];
		if (!last->busy)
			return last;
	}

	tid = (uint32_t)perf_marker__syscall(SYS_gettid);
	ring = perf_marker__take_over(*process, tid);
	if (ring < 0 && !perf_marker__has_fd(&(*process)->control))
		*process = perf_marker__renew(*process);
	if (ring < 0 && perf_marker__has_fd(&(*process)->control))
		ring = perf_marker__add_ring(*process, tid);
	errno = saved_errno;

	if (ring < 0) {
		__sync_fetch_and_add(&(*process)->control.dropped, 1);
		return NULL;
	}
	if ((*process)->control.foreign)
		perf_marker__hello(*process, &(*process)->control.slots[ring]);
	if (perf_marker__holds(*process, last))
		last->nested = (uint32_t)ring + 1;
	else
		perf_marker__self_v2.slot = &(*process)->control.slots[ring];
	return &(*process)->control.slots[ring];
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
	const uint64_t now_ns = text->time_ns ? text->time_ns : perf_marker__now();
	struct perf_marker__slot *slot = perf_marker__self_v2.slot;
	struct perf_marker__entry *entry;
	uint64_t head;

	if (__builtin_expect(!perf_marker__holds(process, slot) || slot->busy, 0)) {
		struct perf_marker__process *current = process;

		slot = perf_marker__claim(&current);
		if (!slot)
			return -ENOBUFS;
		process = current;
	}

	slot->busy = 1;
	PERF_MARKER__BARRIER();
	entry = perf_marker__reserve(process, slot, len, now_ns, &head);
	entry->ip = (uintptr_t)ip;
	entry->len = (uint16_t)len;
	perf_marker__join((char *)(entry + 1), text);
	slot->written++;
	PERF_MARKER__STORE(&slot->head, head);
	PERF_MARKER__BARRIER();
	slot->busy = 0;

	if (__builtin_expect(now_ns >= PERF_MARKER__PEEK(&process->own.check_ns), 0))
		perf_marker__check(process, now_ns);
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
